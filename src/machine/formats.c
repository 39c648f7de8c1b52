/* A PMU's format/ folder: where each term's bits go. */
#include "machine/machine.h"

#include <limits.h>
#include <pmukit/event.h>
#include <stdio.h>

static int list_formats(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    struct pk_names names;
    PK_TRY(pk_device_list_folder(device, "format", &names, error));
    device->format_files = pk_arena_new(&device->machine->arena, struct pk_format_file, names.count);
    device->known_terms = pk_arena_new(&device->machine->arena, struct pk_known_term, PK_KNOWN_TERMS);
    if (!device->format_files || !device->known_terms)
        return pk_fail_memory(error);
    for (size_t i = 0; i < names.count; i++) {
        device->format_files[i].device = device;
        device->format_files[i].format.name = names.items[i];
    }
    device->format_count = names.count;
    return 0;
}

int pk_device_list_formats(struct pmu_device *device, struct pmu_error *error)
{
    return pk_once(device->machine, &device->formats_listed, list_formats, device, error);
}

/* 0 for "config", 1 for "config1"…, and -1 for other names. */
static int config_word(struct pk_span name)
{
    const size_t stem = strlen("config");
    if (name.length < stem || name.length > stem + 1 ||
        !pk_span_is((struct pk_span){name.text, stem}, "config"))
        return -1;
    if (name.length == stem)
        return 0;
    return name.text[stem] > '0' && name.text[stem] < '0' + PMU_CONFIG_WORDS ? name.text[stem] - '0' : -1;
}

/* "config1:0-7,32-35" */
static bool parse_format(const char *text, struct pmu_format *format)
{
    struct pk_span rest = pk_span_of(text), field;
    pk_span_split(&rest, ':', &field);
    int word = config_word(pk_span_trim(field));
    format->word = (unsigned)word;
    format->mask = 0;
    for (uint64_t first, last; word >= 0 && pk_span_split(&rest, ',', &field);) {
        if (pk_parse_range(field, &first, &last) != 0 || last > 63)
            return false;
        format->mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
    }
    return format->mask != 0;
}

static int load_format(void *object, struct pmu_error *error)
{
    struct pk_format_file *file = object;
    char path[sizeof "format/" + NAME_MAX], text[256];
    bool found;
    snprintf(path, sizeof path, "format/%s", file->format.name);
    PK_TRY(pk_device_read_optional(file->device, path, text, sizeof text, &found, error));
    if (found && parse_format(text, &file->format))
        return 0;
    return pk_device_bad_file(file->device, path, found ? text : "", "a layout such as config:0-7", error);
}

static struct pk_meaning field_meaning(unsigned word, uint64_t mask)
{
    return (struct pk_meaning){PK_TERM_FIELD, word, mask, UINT64_MAX >> (64 - __builtin_popcountll(mask))};
}

static int format_meaning(struct pmu_device *device, struct pk_span name, struct pk_meaning *meaning,
                          struct pmu_error *error)
{
    PK_TRY(pk_device_list_formats(device, error));
    for (size_t i = 0; i < device->format_count; i++) {
        struct pk_format_file *file = &device->format_files[i];
        if (!pk_span_is(name, file->format.name))
            continue;
        PK_TRY(pk_once(device->machine, &file->loaded, load_format, file, error));
        *meaning = field_meaning(file->format.word, file->format.mask);
        break;
    }
    return 0;
}

/* A driver may rename a term that tables still use, as Nova Lake's does offcore_rsp. */
static int synonym_meaning(struct pmu_device *device, struct pk_span name, struct pk_meaning *meaning,
                           struct pmu_error *error)
{
    if (!device->is_core)
        return 0;
    char key[PK_MAX_NAME];
    struct pk_text text = pk_text_start(key, sizeof key);
    pk_text_printf(&text, "synonym/%.*s", PK_SPAN_ARGS(name));
    PK_TRY(pk_device_find_facts(device, error));
    const char *synonym = pmu_device_fact(device, key);
    return synonym ? format_meaning(device, pk_span_of(synonym), meaning, error) : 0;
}

int pk_term_meaning(struct pmu_device *device, struct pk_span name, struct pk_meaning *meaning,
                    struct pmu_error *error)
{
    *meaning = (struct pk_meaning){.kind = pk_span_is(name, "period") ? PK_TERM_PERIOD : PK_TERM_UNKNOWN};
    if (pk_span_is(name, "legacy-hardware-config"))
        *meaning = (struct pk_meaning){.kind = PK_TERM_LEGACY, .word = PERF_TYPE_HARDWARE};
    else if (pk_span_is(name, "legacy-cache-config"))
        *meaning = (struct pk_meaning){.kind = PK_TERM_LEGACY, .word = PERF_TYPE_HW_CACHE};
    else if (config_word(name) >= 0)
        *meaning = field_meaning((unsigned)config_word(name), UINT64_MAX);
    if (meaning->kind != PK_TERM_UNKNOWN || !device)
        return 0;
    PK_TRY(format_meaning(device, name, meaning, error));
    return meaning->kind == PK_TERM_UNKNOWN ? synonym_meaning(device, name, meaning, error) : 0;
}

int pk_learn_term(struct pmu_device *device, const char *name, struct pk_meaning *meaning,
                  struct pmu_error *error)
{
    PK_TRY(pk_term_meaning(device, pk_span_of(name), meaning, error));
    if (!atomic_load_explicit(&device->formats_listed, memory_order_acquire) || !device->known_terms)
        return 0;
    pthread_mutex_lock(&device->machine->lock);
    for (size_t i = 0; i < PK_KNOWN_TERMS; i++) {
        struct pk_known_term *known = &device->known_terms[(pk_known_term_slot(name) + i) % PK_KNOWN_TERMS];
        if (known->name == name)
            break;
        if (!known->name) {
            known->meaning = *meaning;
            atomic_store_explicit(&known->name, name, memory_order_release);
            break;
        }
    }
    pthread_mutex_unlock(&device->machine->lock);
    return 0;
}

static int compare_formats(const void *left, const void *right)
{
    const struct pmu_format *one = left, *other = right;
    if (one->word != other->word)
        return (int)one->word - (int)other->word;
    int order = __builtin_ctzll(one->mask) - __builtin_ctzll(other->mask);
    return order ? order : strcmp(one->name, other->name);
}

static int load_formats(void *object, struct pmu_error *error)
{
    struct pmu_device *device = object;
    PK_TRY(pk_device_list_formats(device, error));
    for (size_t i = 0; i < device->format_count; i++)
        PK_TRY(pk_once(device->machine, &device->format_files[i].loaded, load_format,
                       &device->format_files[i], error));
    device->formats = pk_arena_new(&device->machine->arena, struct pmu_format, device->format_count);
    if (!device->formats)
        return pk_fail_memory(error);
    for (size_t i = 0; i < device->format_count; i++)
        device->formats[i] = device->format_files[i].format;
    pk_sort(device->formats, device->format_count, sizeof *device->formats, compare_formats);
    return 0;
}

int pmu_device_formats(struct pmu_device *device, const struct pmu_format **formats, size_t *count,
                       struct pmu_error *error)
{
    PK_TRY(pk_once(device->machine, &device->formats_loaded, load_formats, device, error));
    *formats = device->formats;
    *count = device->format_count;
    return 0;
}
