/* Which events sample loads and stores on a machine. The PMUs' facts name them. */
#include "base/text.h"
#include "count/diagnose.h"
#include "machine/machine.h"
#include "mem/record/recorder.h"

enum {
    BOTH = PMU_ACCESS_LOADS | PMU_ACCESS_STORES,
    FOUND = 1
};

static const char *const roles[] = {
    [PMU_ACCESS_LOADS] = "mem_load",
    [PMU_ACCESS_STORES] = "mem_store",
    [BOTH] = "mem_ldst",
};

static int encode_if_on_device(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct pmu_event *event = context;
    return device == event->device && pmu_entry_encode(entry, device, event, NULL) == 0 ? FOUND : 0;
}

bool pk_event_for_role(struct pmu_device *device, const char *role, struct pmu_event *event)
{
    const char *name = device ? pmu_device_fact(device, role) : NULL;
    event->device = device;
    return name && pmu_machine_find_event(device->machine, name, encode_if_on_device, event, NULL) == FOUND;
}

/* The tables have a CPU's events even where a hypervisor hides its PMU, or the precise sampling in it. */
static bool can_sample(struct pmu_machine *machine, struct pmu_device *device)
{
    const struct pmu_device_info *info = pk_info_of(device);
    char precision[16];
    if (!info || (info->flags & PMU_DEVICE_MODELLED && pmu_machine_kind(machine) != PMU_MACHINE_MODEL))
        return false;
    return !pmu_device_read(device, "caps/max_precise", precision, sizeof precision) ||
           strcmp(precision, "0") != 0;
}

int pmu_machine_each_memory_event(struct pmu_machine *machine, pmu_memory_event_visitor *visit, void *context,
                                  struct pmu_error *error)
{
    struct pmu_device *const *devices;
    size_t count;
    bool is_any = false;
    PK_TRY(pmu_machine_devices(machine, &devices, &count, error));
    for (size_t i = 0; i < count; i++) {
        PK_TRY(pk_device_find_facts(devices[i], error));
        for (unsigned accesses = PMU_ACCESS_LOADS; accesses <= BOTH; accesses++) {
            struct pmu_event event;
            if (!pk_event_for_role(devices[i], roles[accesses], &event) || !can_sample(machine, devices[i]))
                continue;
            is_any = true;
            PK_TRY(visit(&(struct pmu_memory_event){event.entry, devices[i], accesses}, context));
        }
    }
    return is_any ? 0 : pk_explain_absence(machine, error);
}

static int stop_at_first(const struct pmu_memory_event *event, void *context)
{
    (void)event;
    (void)context;
    return FOUND;
}

int pk_require_memory_events(struct pmu_machine *machine, struct pmu_error *error)
{
    int status = pmu_machine_each_memory_event(machine, stop_at_first, NULL, error);
    return status == FOUND ? 0 : status;
}

struct choice {
    struct pmu_recorder *recorder;
    unsigned wanted, covered;
    const char *spec;
};

/* An event for just what is wanted, else one for each kind of access, else one for more than is wanted. */
static int consider(const struct pmu_memory_event *offer, void *context)
{
    struct choice *choice = context;
    struct pmu_event exact;
    if (pk_event_for_role(offer->device, roles[choice->wanted], &exact) ? offer->accesses != choice->wanted
                                                                        : !(offer->accesses & choice->wanted))
        return 0;
    choice->covered |= offer->accesses;
    choice->spec =
        pk_recorder_text(choice->recorder, "%s%s%s/%s/", choice->spec, *choice->spec ? "," : "",
                         pmu_device_name(offer->device), pmu_entry_text(&offer->entry, PMU_TEXT_NAME));
    return 0;
}

static const char *name_of(unsigned accesses)
{
    return accesses == PMU_ACCESS_LOADS ? "loads" : "stores";
}

int pk_spec_for_accesses(struct pmu_recorder *recorder, const char **spec, struct pmu_error *error)
{
    unsigned wanted = recorder->options.accesses ? recorder->options.accesses : BOTH;
    struct choice choice = {recorder, wanted, 0, ""};
    if (wanted > BOTH)
        return pk_fail(error, PMU_ERR_ARGUMENT, "%#x is no set of accesses", wanted);
    PK_TRY(pmu_machine_each_memory_event(recorder->machine, consider, &choice, error));
    if (!choice.covered)
        return pk_fail(error, PMU_ERR_UNSUPPORTED, "this CPU cannot sample %s", name_of(wanted));
    if (wanted & ~choice.covered)
        pk_recorder_note(recorder, "this CPU cannot sample %s", name_of(wanted & ~choice.covered));
    if (choice.covered & ~wanted)
        pk_recorder_note(recorder, "this CPU cannot sample %s alone, so %s are recorded too", name_of(wanted),
                         name_of(choice.covered & ~wanted));
    *spec = choice.spec;
    return recorder->is_out_of_memory ? pk_fail_memory(error) : 0;
}
