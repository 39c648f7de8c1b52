#include "metric/identity.h"

#include "machine/machine.h"

#include <inttypes.h>
#include <stdio.h>

static unsigned exclusions(const struct perf_event_attr *attr)
{
    return (attr->exclude_user ? PK_EXCLUDE_USER : 0) | (attr->exclude_kernel ? PK_EXCLUDE_KERNEL : 0) |
           (attr->exclude_host ? PK_EXCLUDE_HOST : 0) | (attr->exclude_idle ? PK_EXCLUDE_IDLE : 0) |
           (attr->exclude_guest ? PK_EXCLUDE_GUEST : 0) | (attr->exclude_hv ? PK_EXCLUDE_HYPERVISOR : 0);
}

static void set_numbers(struct pk_part *part, const struct pmu_event *event)
{
    /* A raw code's type is 4 whichever core PMU takes it. */
    bool is_native_core = event->device && event->device->is_core && !(event->flags & PMU_EVENT_LEGACY);

    part->device = event->device;
    part->type = is_native_core ? PERF_TYPE_RAW : event->attr.perf.type;
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++)
        part->config[word] = pmu_attr_config(&event->attr, word);
}

/* A model has one PMU for all the boxes of a kind, but one box is not all of them. */
static const char *describe_rest(const struct pmu_event *event, bool boxes_unknown, struct pk_arena *arena)
{
    const char *slash = strchr(event->spec, '/');
    const char *box = slash;
    char buffer[1024];
    struct pk_text text = pk_text_start(buffer, sizeof(buffer));

    while (boxes_unknown && box && box > event->spec && pk_is_digit(box[-1]))
        box--;
    if (box != slash)
        pk_text_printf(&text, "%.*s/", (int)(slash - box), box);
    if (event->cpus)
        pk_text_printf(&text, "%" PRIx32 "/", pk_hash_bytes(event->cpus, sizeof(*event->cpus)));
    if (event->terms)
        pk_text_printf(&text, "%s", event->terms);
    return text.length ? pk_arena_strdup(arena, buffer) : "";
}

static int add_part(struct pk_identity *identity, const struct pmu_event *event, struct pk_arena *arena,
                    struct pmu_error *error)
{
    struct pk_part *part = &identity->parts[identity->count++];
    const struct pmu_device_info *info = &(const struct pmu_device_info){.flags = PMU_DEVICE_CORE};

    if (event->device)
        PK_TRY(pmu_device_info(event->device, &info, error));
    identity->on_core |= (info->flags & PMU_DEVICE_CORE) != 0;
    identity->on_uncore |= (info->flags & (PMU_DEVICE_UNCORE | PMU_DEVICE_NO_LAYOUT)) != 0;
    identity->boxes_unknown = !identity->on_core && (info->flags & PMU_DEVICE_MODELLED);
    identity->excluded = exclusions(&event->attr.perf);
    identity->entry = event->entry;
    set_numbers(part, event);
    part->rest = describe_rest(event, identity->boxes_unknown, arena);
    return part->rest ? 0 : pk_fail_memory(error);
}

int pk_identify(struct pmu_events *scratch, const char *spec, struct pk_arena *arena,
                struct pk_identity *identity, struct pmu_error *error)
{
    *identity = (struct pk_identity){0};
    pmu_events_clear(scratch);
    PK_TRY(pmu_events_add(scratch, spec, error));
    identity->parts = pk_arena_new(arena, struct pk_part, pmu_events_count(scratch));
    if (!identity->parts)
        return pk_fail_memory(error);
    for (size_t i = 0; i < pmu_events_count(scratch); i++) {
        const struct pmu_event *event = pmu_events_get(scratch, i);
        if (!(event->flags & PMU_EVENT_IMPLIED))
            PK_TRY(add_part(identity, event, arena, error));
    }
    return 0;
}

static int make_native(struct pk_part *part, struct pmu_error *error)
{
    char key[40];
    struct pk_span name;

    if (!part->device || part->type != PERF_TYPE_HARDWARE || !part->device->is_core)
        return 0;
    (void)snprintf(key, sizeof(key), "metric/generic/%" PRIu32, (uint32_t)part->config[0]);
    for (const char *names = pmu_device_fact(part->device, key); pk_next_word(&names, &name);) {
        struct pmu_entry entry;
        struct pmu_event event;
        PK_TRY(pk_device_find_event(part->device, name, &entry, error));
        if (entry.private_record && pmu_entry_encode(&entry, part->device, &event, NULL) == 0 &&
            !(event.flags & PMU_EVENT_LEGACY)) {
            set_numbers(part, &event);
            break;
        }
    }
    return 0;
}

int pk_identity_native(const struct pk_identity *identity, struct pk_arena *arena, struct pk_identity *native,
                       struct pmu_error *error)
{
    *native = *identity;
    native->parts = pk_arena_new(arena, struct pk_part, identity->count + 1);
    if (!native->parts)
        return pk_fail_memory(error);
    for (size_t i = 0; i < identity->count; i++) {
        native->parts[i] = identity->parts[i];
        PK_TRY(make_native(&native->parts[i], error));
    }
    return 0;
}

uint32_t pk_part_hash(const struct pk_part *part)
{
    return pk_hash_bytes(part->config, sizeof(part->config)) + pk_hash_name(pk_span_of(part->rest)) +
           part->type * 0x9e3779b1U;
}

bool pk_same_part(const struct pk_part *left, const struct pk_part *right)
{
    return left->device == right->device && left->type == right->type &&
           memcmp(left->config, right->config, sizeof(left->config)) == 0 &&
           strcmp(left->rest, right->rest) == 0;
}

bool pk_same_identity(const struct pk_identity *left, const struct pk_identity *right)
{
    if (left->count != right->count || left->excluded != right->excluded)
        return false;
    for (size_t i = 0; i < left->count; i++)
        if (!pk_same_part(&left->parts[i], &right->parts[i]))
            return false;
    return true;
}

bool pk_next_word(const char **list, struct pk_span *word)
{
    if (!*list)
        return false;
    word->text = *list + strspn(*list, " ");
    word->length = strcspn(word->text, " ");
    *list = word->text + word->length;
    return word->length > 0;
}
