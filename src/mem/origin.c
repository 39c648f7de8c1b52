#include "mem/origin.h"

#include "base/memory.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <pmukit/machine.h>
#include <stdio.h>
#include <stdlib.h>

#define MIDR_VERSION_BITS 0x00f0000fU

const char *pmu_mem_op_name(unsigned op)
{
    static const char *const names[] = {"other", "load", "store", "branch"};
    return op < PK_COUNT(names) ? names[op] : NULL;
}

const char *pmu_mem_level_name(unsigned level)
{
    static const char *const names[] = {"unknown", "l1",   "lfb",    "l2",   "l3",
                                        "peer",    "dram", "remote", "pmem", "io"};
    return level < PK_COUNT(names) ? names[level] : NULL;
}

const char *pmu_mem_tlb_name(unsigned tlb)
{
    static const char *const names[] = {"unknown", "hit", "miss"};
    return tlb < PK_COUNT(names) ? names[tlb] : NULL;
}

/* ---- perf_mem_data_src: Intel, AMD and POWER ---- */

/* Newer than the kernel headers that the project builds with. */
enum {
    SNOOPX_PEER = 2,
    HOPS_SHIFT = 43,
    HOPS_SAME_NODE = 1,
    REGION_SHIFT = 46,
    REGION_MMIO = 7
};

static enum pmu_mem_level level_by_number(unsigned number)
{
    static const uint8_t levels[16] = {
        [0x1] = PMU_MEM_LEVEL_L1,     [0x2] = PMU_MEM_LEVEL_L2,   [0x3] = PMU_MEM_LEVEL_L3,
        [0x4] = PMU_MEM_LEVEL_L3,                               /* L4 */
        [0x5] = PMU_MEM_LEVEL_LFB,                              /* L2's miss buffer */
        [0x6] = PMU_MEM_LEVEL_L3,                               /* a memory-side cache */
        [0x7] = PMU_MEM_LEVEL_L1,                               /* L0 */
        [0x8] = PMU_MEM_LEVEL_IO,                               /* uncached */
        [0x9] = PMU_MEM_LEVEL_REMOTE,                           /* CXL */
        [0xa] = PMU_MEM_LEVEL_IO,     [0xb] = PMU_MEM_LEVEL_L3, /* any cache */
        [0xc] = PMU_MEM_LEVEL_LFB,    [0xd] = PMU_MEM_LEVEL_DRAM, [0xe] = PMU_MEM_LEVEL_PMEM,
    };
    return levels[number];
}

/* The older field, which is all that some kernels fill. */
static enum pmu_mem_level level_by_bits(uint64_t bits)
{
    if (bits & PERF_MEM_LVL_L1)
        return PMU_MEM_LEVEL_L1;
    if (bits & PERF_MEM_LVL_LFB)
        return PMU_MEM_LEVEL_LFB;
    if (bits & PERF_MEM_LVL_L2)
        return PMU_MEM_LEVEL_L2;
    if (bits & PERF_MEM_LVL_L3)
        return PMU_MEM_LEVEL_L3;
    if (bits & PERF_MEM_LVL_LOC_RAM)
        return PMU_MEM_LEVEL_DRAM;
    if (bits &
        (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
        return PMU_MEM_LEVEL_REMOTE;
    return bits & (PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC) ? PMU_MEM_LEVEL_IO : PMU_MEM_LEVEL_UNKNOWN;
}

static struct pk_origin origin_of_data_src(uint64_t data_src)
{
    uint64_t bits = data_src >> PERF_MEM_LVL_SHIFT;
    enum pmu_mem_level level = level_by_number(data_src >> PERF_MEM_LVLNUM_SHIFT & 0xf);
    if (level == PMU_MEM_LEVEL_UNKNOWN)
        level = level_by_bits(bits);
    if ((data_src >> REGION_SHIFT & 0x1f) == REGION_MMIO)
        level = PMU_MEM_LEVEL_IO;
    /* A miss says only where the data was not. */
    if (level <= PMU_MEM_LEVEL_L3 && bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT))
        level = PMU_MEM_LEVEL_UNKNOWN;

    bool is_remote = data_src >> PERF_MEM_REMOTE_SHIFT & 1;
    bool is_near_core = is_remote && (data_src >> HOPS_SHIFT & 7) == HOPS_SAME_NODE;
    uint8_t flags = 0;
    if (data_src >> PERF_MEM_SNOOP_SHIFT & PERF_MEM_SNOOP_HITM)
        flags = PMU_MEM_PEER | PMU_MEM_MODIFIED;
    else if (is_near_core || data_src >> PERF_MEM_SNOOPX_SHIFT & (PERF_MEM_SNOOPX_FWD | SNOOPX_PEER))
        flags = PMU_MEM_PEER;

    if (level < PMU_MEM_LEVEL_REMOTE && is_remote && !is_near_core)
        level = PMU_MEM_LEVEL_REMOTE;
    else if (level < PMU_MEM_LEVEL_REMOTE && flags)
        level = PMU_MEM_LEVEL_PEER;
    return (struct pk_origin){level, flags};
}

struct pk_meaning pk_meaning_of(uint64_t data_src)
{
    struct pk_origin origin = origin_of_data_src(data_src);
    struct pk_meaning meaning = {.data_src = data_src, .level = origin.level, .flags = origin.flags};
    if (data_src & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)) {
        meaning.op = data_src & PERF_MEM_OP_LOAD ? PMU_MEM_OP_LOAD : PMU_MEM_OP_STORE;
        meaning.flags |= PMU_MEM_ACCESS;
    }
    if (data_src >> PERF_MEM_LOCK_SHIFT & PERF_MEM_LOCK_LOCKED)
        meaning.flags |= PMU_MEM_ATOMIC;
    uint64_t tlb = data_src >> PERF_MEM_TLB_SHIFT;
    if (tlb & (PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS))
        meaning.tlb = tlb & PERF_MEM_TLB_HIT ? PMU_MEM_TLB_HIT : PMU_MEM_TLB_MISS;
    return meaning;
}

/* ---- Arm SPE ---- */

static bool is_hit(uint64_t events, uint64_t access, uint64_t miss)
{
    return (events & (access | miss)) == access;
}

static struct pk_origin origin_of_events(bool is_store, uint64_t events)
{
    /* A load ends at the first cache that hits. A store that hits may still have gone further. */
    bool stops_at_l2 = !is_store || !(events & (PK_SPE_LLC_ACCESS | PK_SPE_LLC_MISS));
    bool stops_at_l1 = !is_store || (stops_at_l2 && !(events & (PK_SPE_L2_ACCESS | PK_SPE_L2_MISS)));
    if (stops_at_l1 && is_hit(events, PK_SPE_L1_ACCESS, PK_SPE_L1_REFILL))
        return (struct pk_origin){PMU_MEM_LEVEL_L1, 0};
    if (!is_store && events & PK_SPE_RECENTLY_FETCHED)
        return (struct pk_origin){PMU_MEM_LEVEL_LFB, 0};
    if (stops_at_l2 && is_hit(events, PK_SPE_L2_ACCESS, PK_SPE_L2_MISS))
        return (struct pk_origin){PMU_MEM_LEVEL_L2, 0};

    struct pk_origin origin = {PMU_MEM_LEVEL_UNKNOWN, 0};
    if (events & PK_SPE_SNOOPED)
        origin = (struct pk_origin){PMU_MEM_LEVEL_PEER,
                                    PMU_MEM_PEER | (events & PK_SPE_MODIFIED ? PMU_MEM_MODIFIED : 0)};
    else if (events & PK_SPE_LLC_MISS)
        origin.level = PMU_MEM_LEVEL_DRAM;
    else if (events & PK_SPE_LLC_ACCESS)
        origin.level = PMU_MEM_LEVEL_L3;
    if (events & PK_SPE_REMOTE)
        origin.level = PMU_MEM_LEVEL_REMOTE;
    return origin;
}

/* A level's name, then "+peer" or "+hitm" where the data was in another core's cache. */
static struct pk_origin parse_origin(struct pk_span text)
{
    struct pk_origin origin = {PK_ASK_EVENTS, 0};
    for (struct pk_span word; pk_span_split(&text, '+', &word);) {
        if (pk_span_is(word, "hitm"))
            origin.flags = PMU_MEM_PEER | PMU_MEM_MODIFIED;
        if (pk_span_is(word, "peer"))
            origin.flags = PMU_MEM_PEER;
        for (uint8_t level = 0; origin.level == PK_ASK_EVENTS && pmu_mem_level_name(level); level++)
            if (pk_span_is(word, pmu_mem_level_name(level)))
                origin.level = level;
    }
    return origin;
}

/* `list` is "CODE=ORIGIN,…". Cores that have such a list give no level for a store. */
static void set_sources(struct pk_spe_core *core, const char *list)
{
    core->has_sources = true;
    for (size_t source = 0; source < PK_SPE_SOURCES; source++)
        core->by_source[true][source].level = PMU_MEM_LEVEL_UNKNOWN;
    struct pk_span rest = pk_span_of(list);
    for (struct pk_span item, code; pk_span_split(&rest, ',', &item);) {
        uint64_t source = 0;
        if (pk_span_split(&item, '=', &code) && pk_parse_number(code, 0, &source) == 0 &&
            source < PK_SPE_NO_SOURCE)
            core->by_source[false][source] = parse_origin(item);
    }
}

/* These facts are common to all CPUs, so any machine has them. */
static int look_up_sources(struct pk_spe_core *core, uint32_t midr, struct pmu_error *error)
{
    struct pmu_machine_options options = {.size = sizeof options, .catalog = "none"};
    struct pmu_machine *machine = NULL;
    PK_TRY(pmu_machine_open(&options, &machine, error));
    /* A fact is also missing if the tables could not be loaded, so ask first for one that is always there. */
    if (!pmu_machine_fact(machine, "spe/sources/arm")) {
        pmu_machine_close(machine);
        return pk_fail_memory(error);
    }
    char key[128];
    (void)snprintf(key, sizeof key, "spe/core/0x%08x", midr & ~MIDR_VERSION_BITS);
    const char *kind = pmu_machine_fact(machine, key);
    (void)snprintf(key, sizeof key, "spe/sources/%s", kind ? kind : "");
    const char *sources = pmu_machine_fact(machine, key);
    if (sources)
        set_sources(core, sources);
    pmu_machine_close(machine);
    return 0;
}

int pk_spe_core_new(uint32_t midr, struct pk_spe_core **result, struct pmu_error *error)
{
    struct pk_spe_core *core = calloc(1, sizeof *core);
    if (!core)
        return pk_fail_memory(error);
    for (size_t is_store = 0; is_store < 2; is_store++) {
        for (size_t source = 0; source < PK_SPE_SOURCES; source++)
            core->by_source[is_store][source].level = PK_ASK_EVENTS;
        for (uint64_t packed = 0; packed < PK_COUNT(core->by_events[0]); packed++) {
            uint64_t events = (packed & 0x3) << 2 | (packed & 0x1c) << 6 | (packed & 0x3e0) << 14;
            core->by_events[is_store][packed] = origin_of_events(is_store, events);
        }
    }
    int status = midr ? look_up_sources(core, midr, error) : 0;
    if (status == 0)
        *result = core;
    else
        free(core);
    return status;
}
