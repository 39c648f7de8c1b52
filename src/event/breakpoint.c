/* mem:ADDRESS[/LENGTH][:ACCESS] */
#include "event/encode.h"

#include <linux/hw_breakpoint.h>

/* x86 wants a word for an instruction; Arm wants the instruction's size. */
static uint64_t execute_length(struct pmu_machine *machine)
{
    if (pk_cpu_id_parse(pmu_machine_cpu_id(machine)).architecture == PK_ARCH_ARM)
        return HW_BREAKPOINT_LEN_4;
    return machine->kind == PMU_MACHINE_LIVE ? sizeof(long) : HW_BREAKPOINT_LEN_8;
}

int pk_encode_breakpoint(const struct pk_encoding *encoding, const struct pk_typed_event *typed)
{
    const struct pk_scanner *scanner = encoding->scanner;
    struct perf_event_attr *attr = &encoding->event->attr.perf;
    uint64_t address, length = 0;
    PK_TRY(pk_typed_number(scanner, typed->address, &address));
    if (typed->length.text)
        PK_TRY(pk_typed_number(scanner, typed->length, &length));
    for (size_t i = 0; i < typed->access.length; i++) {
        char letter = typed->access.text[i];
        unsigned access = letter == 'r' ? HW_BREAKPOINT_R : letter == 'w' ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
        if (attr->bp_type & access)
            return pk_fail_at(scanner, typed->access, PMU_ERR_SYNTAX, "the access '%c' is there twice",
                              letter);
        attr->bp_type |= access;
    }
    if (!attr->bp_type)
        attr->bp_type = HW_BREAKPOINT_RW;
    if (!length)
        length = attr->bp_type == HW_BREAKPOINT_X ? execute_length(encoding->machine) : HW_BREAKPOINT_LEN_4;
    attr->bp_addr = address;
    attr->bp_len = length;
    attr->sample_period = 1;
    return pk_encode(encoding);
}
