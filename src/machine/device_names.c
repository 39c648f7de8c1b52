/* Matching PMU names, as tables write them and as users type them. */
#include "machine/machine.h"

#include <fnmatch.h>
#include <strings.h>

static const char digits[] = "0123456789";

static const char *without_uncore(const char *name)
{
    static const char prefix[] = "uncore_";
    return strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* A box's number or address: "_3", "0", "_1_2" or "_88002a". Short hex would take cpum_cf for a box of cpum.
 */
static bool is_box_suffix(const char *suffix)
{
    size_t hex_digits = 0;
    bool has_letter = false;
    do {
        suffix += *suffix == '_';
        size_t length = strspn(suffix, "0123456789abcdefABCDEF");
        if (!length)
            return false;
        has_letter |= strspn(suffix, digits) < length;
        hex_digits += length;
        suffix += length;
    } while (*suffix == '_');
    return !*suffix && (!has_letter || hex_digits > 2);
}

/* "hisi_sccl,l3c" is the family of hisi_sccl1_l3c0, and of hisi_sccl1_l3c0_1. */
bool pk_is_in_family(const char *name, const char *family)
{
    name = without_uncore(name);
    family = without_uncore(family);
    for (;;) {
        size_t length = strcspn(family, ",");
        if (!length || strncasecmp(name, family, length) != 0)
            return false;
        name += length;
        family += length;
        if (!*family) /* imc_1 is not the family of imc_10 */
            return !*name || (!(pk_is_digit(family[-1]) && *name != '_') && is_box_suffix(name));
        name += strspn(name, digits);
        name += *name == '_';
        family++;
    }
}

enum pk_fit pk_name_fit(const char *name, const char *typed)
{
    if (pk_compare_names(without_uncore(name), without_uncore(typed)) == 0)
        return PK_FIT_EXACT;
    bool is_glob = strpbrk(typed, "*?[") != NULL;
    bool fits = is_glob ? fnmatch(without_uncore(typed), without_uncore(name), FNM_CASEFOLD) == 0 ||
                              fnmatch(typed, name, FNM_CASEFOLD) == 0
                        : pk_is_in_family(name, typed);
    return fits ? PK_FIT_LOOSE : PK_FIT_NONE;
}

int pk_device_serves(struct pmu_device *device, const char *unit_name, bool *serves, struct pmu_error *error)
{
    *serves = strcmp(device->name, unit_name) == 0;
    if (*serves || device->is_core)
        return 0;
    const char *second;
    bool fits = pk_is_in_family(device->name, unit_name);
    /* Only Intel's uncore driver gives second names. */
    if (!fits && pk_starts_with(device->name, "uncore_")) {
        PK_TRY(pk_device_second_name(device, &second, error));
        fits = second && pk_is_in_family(second, unit_name);
    }
    if (!fits)
        return 0;
    /* One system call, where the whole of the info takes ten for each of hundreds of boxes. */
    if (!device->is_modelled && !device->info_loaded) {
        *serves = pk_device_has_file(device, "cpumask");
        return 0;
    }
    const struct pmu_device_info *info;
    PK_TRY(pmu_device_info(device, &info, error));
    /* Each name in a table has a modelled PMU of its own, unless the model knows the real ones. */
    *serves = (info->flags & PMU_DEVICE_UNCORE) && !(info->flags & PMU_DEVICE_NO_LAYOUT);
    return 0;
}

static int device_fit(struct pmu_device *device, const char *typed, enum pk_fit *fit, struct pmu_error *error)
{
    *fit = device->is_core && strcmp(typed, "default_core") == 0 ? PK_FIT_LOOSE
                                                                 : pk_name_fit(device->name, typed);
    const char *second = NULL;
    if (*fit != PK_FIT_EXACT)
        PK_TRY(pk_device_second_name(device, &second, error));
    if (second && pk_name_fit(second, typed) > *fit)
        *fit = pk_name_fit(second, typed);
    return 0;
}

bool pmu_device_matches(struct pmu_device *device, const char *pattern)
{
    enum pk_fit fit;
    return device_fit(device, pattern, &fit, NULL) == 0 && fit != PK_FIT_NONE;
}

int pk_each_named_device(struct pmu_machine *machine, const char *typed, pk_device_visitor *visit,
                         void *context, struct pmu_error *error)
{
    PK_TRY(pk_machine_ready(machine, error));
    const struct pk_device_list *devices = &machine->devices;
    for (size_t i = 0; i < devices->count; i++)
        if (strcmp(devices->items[i]->name, typed) == 0)
            return visit(devices->items[i], context);
    enum pk_fit best = PK_FIT_LOOSE, fit;
    for (size_t i = 0; i < devices->count; i++) {
        PK_TRY(device_fit(devices->items[i], typed, &fit, error));
        best = fit > best ? fit : best;
    }
    for (size_t i = 0; i < devices->count; i++) {
        PK_TRY(device_fit(devices->items[i], typed, &fit, error));
        if (fit == best)
            PK_TRY(visit(devices->items[i], context));
    }
    return 0;
}
