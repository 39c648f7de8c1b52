/* A PMU's own files, from sysfs or from a model's facts. */
#include "machine/machine.h"

#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PATH_SIZE = 1024
};

static const char *device_path(const struct pmu_device *device, const char *path, char *buffer)
{
    snprintf(buffer, PATH_SIZE, PK_DEVICES_FOLDER "/%s/%s", device->name, path);
    return buffer;
}

const char *pmu_device_name(const struct pmu_device *device)
{
    return device->name;
}

bool pmu_device_read(struct pmu_device *device, const char *path, char *buffer, size_t size)
{
    char full[PATH_SIZE];
    if (!device->is_modelled)
        return pmu_machine_read(device->machine, device_path(device, path, full), buffer, size);
    errno = ENOMEM;
    if (pk_device_find_facts(device, NULL) != 0)
        return false;
    const char *fact = pmu_device_fact(device, path);
    errno = fact && *fact ? EFBIG : ENOENT;
    if (!fact || !*fact || strlen(fact) >= size)
        return false;
    memcpy(buffer, fact, strlen(fact) + 1);
    return true;
}

bool pk_device_has_file(const struct pmu_device *device, const char *path)
{
    char full[PATH_SIZE];
    return faccessat(device->machine->root, device_path(device, path, full), F_OK, 0) == 0;
}

int pk_device_read_optional(struct pmu_device *device, const char *path, char *buffer, size_t size,
                            bool *found, struct pmu_error *error)
{
    *found = pmu_device_read(device, path, buffer, size);
    if (*found || errno == ENOENT || errno == ENOTDIR)
        return 0;
    return pk_fail_errno(error, "%s" PK_DEVICES_FOLDER "/%s/%s", device->machine->root_name, device->name,
                         path);
}

int pk_device_list_folder(struct pmu_device *device, const char *folder, struct pk_names *names,
                          struct pmu_error *error)
{
    char path[PATH_SIZE];
    if (!device->is_modelled)
        return pk_machine_list(device->machine, device_path(device, folder, path), names, error);
    snprintf(path, sizeof path, "%s/", folder);
    return pk_device_list_facts(device, path, names, error);
}

int pk_device_bad_file(const struct pmu_device *device, const char *path, const char *text,
                       const char *expected, struct pmu_error *error)
{
    char full[PATH_SIZE];
    return pk_fail(error, PMU_ERR_FORMAT, "%s%s: '%.100s' is not %s", device->machine->root_name,
                   device_path(device, path, full), text, expected);
}

static int read_name(struct pmu_device *device, const char *path, const char **name, struct pmu_error *error)
{
    char text[NAME_MAX + 1];
    bool found;
    PK_TRY(pk_device_read_optional(device, path, text, sizeof text, &found, error));
    *name = found ? pk_arena_strdup(&device->machine->arena, text) : NULL;
    return *name || !found ? 0 : pk_fail_memory(error);
}

static int load_second_name(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    return device->is_core ? 0 : read_name(device, "alias", &device->second_name, error);
}

int pk_device_second_name(struct pmu_device *device, const char **name, struct pmu_error *error)
{
    PK_TRY(pk_once(device->machine, &device->second_name_loaded, load_second_name, device, error));
    *name = device->second_name;
    return 0;
}

static int read_number(struct pmu_device *device, const char *path, uint64_t largest, uint64_t *value,
                       bool *found, struct pmu_error *error)
{
    char text[64];
    PK_TRY(pk_device_read_optional(device, path, text, sizeof text, found, error));
    if (*found && (pk_parse_number(pk_span_trim(pk_span_of(text)), 0, value) != 0 || *value > largest))
        return pk_device_bad_file(device, path, text, "a number in range", error);
    return 0;
}

static int load_type(struct pmu_device *device, struct pmu_error *error)
{
    uint64_t type = 0;
    bool found;
    PK_TRY(read_number(device, "type", UINT32_MAX, &type, &found, error));
    device->info.type = (uint32_t)type;
    if (found)
        return 0;
    if (!device->is_modelled)
        return pk_fail(error, PMU_ERR_FORMAT, "%s" PK_DEVICES_FOLDER "/%s has no type file",
                       device->machine->root_name, device->name);
    /* Whatever type the kernel gives a sole core PMU, it also takes raw codes. */
    if (device->is_core && device->machine->core_count == 1)
        device->info.type = PERF_TYPE_RAW;
    else
        device->info.flags |= PMU_DEVICE_NO_TYPE;
    return 0;
}

static int load_cpus(struct pmu_device *device, struct pmu_error *error)
{
    struct pmu_machine *machine = device->machine;
    struct pmu_cpus cpus = {0};
    char path[PATH_SIZE];
    bool found;
    if (device->is_modelled) {
        /* What a model knows nothing of, not even its layout, is an uncore PMU. */
        found = device->is_core ? machine->kind == PMU_MACHINE_MODEL && machine->core_count > 1
                                : pmu_device_fact(device, "cpumask") || !device->format_count;
        pmu_cpus_add(&cpus, device->is_core ? (int)device->index : 0);
    } else {
        device_path(device, device->is_core ? "cpus" : "cpumask", path);
        PK_TRY(pk_machine_read_cpus(machine, path, &cpus, &found, error));
    }
    if (!found)
        return 0;
    struct pmu_cpus *kept = pk_arena_new(&machine->arena, struct pmu_cpus, 1);
    if (!kept)
        return pk_fail_memory(error);
    *kept = cpus;
    device->info.cpus = kept;
    device->info.flags |= device->is_core ? 0 : PMU_DEVICE_UNCORE;
    return 0;
}

static int load_info(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    struct pmu_device_info *info = &device->info;
    *info = (struct pmu_device_info){.name = device->name, .cpu_id = device->cpu_id};
    info->flags = device->is_core ? PMU_DEVICE_CORE : 0;
    if (device->is_modelled) {
        PK_TRY(pk_device_list_formats(device, error));
        info->flags |=
            PMU_DEVICE_MODELLED | (device->format_count || device->is_core ? 0 : PMU_DEVICE_NO_LAYOUT);
    }
    PK_TRY(load_type(device, error));
    PK_TRY(load_cpus(device, error));
    if (device->is_core)
        return 0;
    PK_TRY(pk_device_second_name(device, &info->alias, error));
    PK_TRY(read_name(device, "identifier", &info->identifier, error));
    bool found;
    return read_number(device, "caps/min_interval", INT64_MAX, &device->least_period, &found, error);
}

int pmu_device_info(struct pmu_device *device, const struct pmu_device_info **info, struct pmu_error *error)
{
    *info = &device->info;
    return pk_once(device->machine, &device->info_loaded, load_info, device, error);
}
