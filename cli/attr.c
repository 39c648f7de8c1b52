#include "attr.h"

#include <inttypes.h>

enum {
    MAX_FIELDS = 48
};

struct field {
    const char *name;
    uint64_t value;
    enum {
        DECIMAL,
        HEX,
        UNKNOWN
    } form;
};

static size_t add_code(const struct pmu_event *event, struct field *fields)
{
    static const char *const config_names[PMU_CONFIG_WORDS] = {"config", "config1", "config2", "config3",
                                                               "config4"};
    const struct perf_event_attr *attr = &event->attr.perf;
    bool is_legacy = event->flags & PMU_EVENT_LEGACY, lacks_type = event->flags & PMU_EVENT_NO_TYPE;
    size_t count = 0;
    fields[count++] = (struct field){"type", attr->type, lacks_type && !is_legacy ? UNKNOWN : DECIMAL};
    if (attr->type == PERF_TYPE_BREAKPOINT) {
        fields[count++] = (struct field){"bp_type", attr->bp_type, DECIMAL};
        fields[count++] = (struct field){"bp_addr", attr->bp_addr, HEX};
        fields[count++] = (struct field){"bp_len", attr->bp_len, DECIMAL};
        return count;
    }
    if (event->flags & PMU_EVENT_NO_LAYOUT) {
        fields[count++] = (struct field){"config", 0, UNKNOWN};
        return count;
    }
    for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++)
        if (word == 0 || pmu_attr_config(&event->attr, word))
            fields[count++] = (struct field){config_names[word], pmu_attr_config(&event->attr, word), HEX};
    if (lacks_type && is_legacy)
        fields[count++] = (struct field){"pmu_type", 0, UNKNOWN};
    return count;
}

static size_t list_fields(const struct pmu_event *event, struct field *fields)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    const struct field optional[] = {
        {attr->freq ? "sample_freq" : "sample_period", attr->sample_period, DECIMAL},
        {"freq", attr->freq, DECIMAL},
        {"sample_read", (attr->sample_type & PERF_SAMPLE_READ) != 0, DECIMAL},
        {"sample_type", attr->sample_type, HEX},
        {"branch_sample_type", attr->branch_sample_type, HEX},
        {"sample_stack_user", attr->sample_stack_user, DECIMAL},
        {"sample_max_stack", attr->sample_max_stack, DECIMAL},
        {"inherit", attr->inherit, DECIMAL},
        {"write_backward", attr->write_backward, DECIMAL},
        {"aux_output", attr->aux_output, DECIMAL},
        {"aux_sample_size", attr->aux_sample_size, DECIMAL},
        {"exclude_user", attr->exclude_user, DECIMAL},
        {"exclude_kernel", attr->exclude_kernel, DECIMAL},
        {"exclude_hv", attr->exclude_hv, DECIMAL},
        {"exclude_idle", attr->exclude_idle, DECIMAL},
        {"exclude_host", attr->exclude_host, DECIMAL},
        {"exclude_guest", attr->exclude_guest, DECIMAL},
        {"precise_ip", attr->precise_ip, DECIMAL},
        {"pinned", attr->pinned, DECIMAL},
        {"exclusive", attr->exclusive, DECIMAL},
        {"read_format", attr->read_format, HEX},
        {"disabled", attr->disabled, DECIMAL},
        {"enable_on_exec", attr->enable_on_exec, DECIMAL},
        {"sample_id_all", attr->sample_id_all, DECIMAL},
        {"mmap", attr->mmap, DECIMAL},
        {"mmap2", attr->mmap2, DECIMAL},
        {"mmap_data", attr->mmap_data, DECIMAL},
        {"build_id", attr->build_id, DECIMAL},
        {"comm", attr->comm, DECIMAL},
        {"comm_exec", attr->comm_exec, DECIMAL},
        {"task", attr->task, DECIMAL},
        {"context_switch", attr->context_switch, DECIMAL},
    };
    size_t count = add_code(event, fields);
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
        if (optional[i].value)
            fields[count++] = optional[i];
    if (event->leader >= 0)
        fields[count++] = (struct field){"leader", (uint64_t)event->leader, DECIMAL};
    return count;
}

void cli_attr_json(struct out_json *json, const struct pmu_event *event)
{
    struct field fields[MAX_FIELDS];
    out_json_string(json, "pmu", event->device ? pmu_device_name(event->device) : NULL);
    for (size_t i = 0, count = list_fields(event, fields); i < count; i++) {
        if (fields[i].form == UNKNOWN)
            out_json_string(json, fields[i].name, NULL);
        else if (fields[i].form == HEX)
            out_json_hex(json, fields[i].name, fields[i].value);
        else
            out_json_unsigned(json, fields[i].name, fields[i].value);
    }
    if (event->terms)
        out_json_string(json, "terms", event->terms);
}

void cli_attr_text(FILE *stream, const struct pmu_event *event)
{
    struct field fields[MAX_FIELDS];
    out_text(stream, event->device ? pmu_device_name(event->device) : "core");
    putc(':', stream);
    for (size_t i = 0, count = list_fields(event, fields); i < count; i++) {
        if (fields[i].form == UNKNOWN)
            fprintf(stream, " %s=?", fields[i].name);
        else
            fprintf(stream, fields[i].form == HEX ? " %s=0x%" PRIx64 : " %s=%" PRIu64, fields[i].name,
                    fields[i].value);
    }
    if (event->terms) {
        fputs(" terms: ", stream);
        out_text(stream, event->terms);
    }
}
