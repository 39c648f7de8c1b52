/*
 * Contended cache lines. A first reading finds the lines that were loaded from another core's cache, and a
 * second gathers all that happened to those, so memory does not grow with the lines that nobody shares.
 */
#include "mem/decode.h"
#include "mem/sharing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define FILTER_BITS 16
#define KERNEL_OWNER (UINT64_C(1) << 32)

/* A line is an address in a process or the kernel, or an offset into shared memory. */
struct candidate {
    uint64_t key[2];
};

struct use {
    uint64_t key[4]; /* the candidate and offset, the pc, the task, and the CPU */
    uint64_t address;
    struct pmu_mem_use public;
};

struct part {
    const struct pmu_mem_c2c *c2c;
    struct pk_map candidates, uses;
    bool has_seen_level; /* of any load */
};

struct pmu_mem_c2c {
    struct pmu_mem_recording *recording;
    struct pmu_mem_c2c_options options;
    struct part *parts;                     /* the first one's tables take in the others' */
    uint8_t filter[(1 << FILTER_BITS) / 8]; /* turns most samples away before their mapping is looked up */
    const struct pmu_mem_use **uses;
    PK_VECTOR(struct pmu_mem_line) lines;
};

static bool is_line_size(uint64_t size)
{
    return size >= 16 && size <= 4096 && powerof2(size);
}

/* A pipe tells its machine only as it is read. */
static uint64_t line_size_of(const struct pmu_mem_c2c *c2c)
{
    const struct pk_metadata *metadata = &c2c->recording->metadata;
    if (c2c->options.line_size)
        return c2c->options.line_size;
    if (is_line_size(metadata->line_size))
        return metadata->line_size;
    return metadata->architecture && pk_starts_with(metadata->architecture, "ppc") ? 128 : 64;
}

static bool is_usable(const struct pmu_mem_sample *sample)
{
    return sample->addr && (sample->op == PMU_MEM_OP_LOAD || sample->op == PMU_MEM_OP_STORE);
}

static bool is_peer_load(const struct pmu_mem_sample *sample)
{
    return (sample->flags & PMU_MEM_PEER) && sample->op == PMU_MEM_OP_LOAD;
}

static struct candidate line_of(struct pk_namer *namer, const struct pmu_mem_sample *sample,
                                uint64_t line_size)
{
    const struct pk_region *region = pk_find_region(namer, sample);
    const struct pk_mapping *mapping = region->mapping;
    if (mapping && mapping->shared_id)
        return (struct candidate){
            {mapping->shared_id, (sample->addr - mapping->start + mapping->offset) & -line_size}};
    return (struct candidate){
        {region->is_kernel ? KERNEL_OWNER : (uint32_t)sample->pid, sample->addr & -line_size}};
}

static size_t filter_bit(uint64_t line)
{
    return (size_t)(pk_mix(line) >> (64 - FILTER_BITS));
}

static int find_candidates(void *state, struct pk_namer *namer, const struct pmu_mem_sample *samples,
                           size_t count)
{
    struct part *part = state;
    uint64_t line_size = line_size_of(part->c2c);
    bool has_level = false;
    for (const struct pmu_mem_sample *sample = samples; sample < samples + count; sample++) {
        has_level |= (sample->op == PMU_MEM_OP_LOAD) & (sample->level != PMU_MEM_LEVEL_UNKNOWN);
        if (is_peer_load(sample) && is_usable(sample) &&
            !pk_map_find_or_add(&part->candidates, line_of(namer, sample, line_size).key))
            return PMU_ERR_MEMORY;
    }
    part->has_seen_level |= has_level;
    return 0;
}

static void describe_use(struct use *use, struct pk_namer *namer, const struct pmu_mem_sample *sample,
                         uint64_t line_size)
{
    unsigned names = 1 << PMU_MEM_KEY_SYMBOL | 1 << PMU_MEM_KEY_DSO | 1 << PMU_MEM_KEY_SRCLINE;
    uint64_t offset = 0;
    use->address = sample->addr & -line_size;
    use->public = (struct pmu_mem_use){
        .offset = (unsigned)(sample->addr - use->address),
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = (int32_t)use->key[3],
        .pc = sample->pc,
        .names = pk_name_sample(namer, sample, names),
    };
    use->public.names.data = pk_name_data(namer, sample, &offset);
    use->public.is_variable = offset != UINT64_MAX;
    use->public.data_offset = use->public.is_variable ? offset : 0;
}

static void count_sample(struct pmu_mem_traffic *traffic, const struct pmu_mem_sample *sample)
{
    traffic->loads += sample->op == PMU_MEM_OP_LOAD;
    traffic->stores += sample->op == PMU_MEM_OP_STORE;
    traffic->writes += sample->op == PMU_MEM_OP_STORE || sample->flags & PMU_MEM_ATOMIC;
    if (!is_peer_load(sample))
        return;
    traffic->peer_loads++;
    traffic->hitm_loads += (sample->flags & PMU_MEM_MODIFIED) != 0;
    traffic->remote_loads += sample->level == PMU_MEM_LEVEL_REMOTE;
    traffic->peer_latency += sample->latency;
}

static int gather_uses(void *state, struct pk_namer *namer, const struct pmu_mem_sample *samples,
                       size_t count)
{
    struct part *part = state;
    const struct pmu_mem_c2c *c2c = part->c2c;
    const struct pk_map *candidates = &c2c->parts[0].candidates;
    uint64_t line_size = line_size_of(c2c);
    bool can_filter = !c2c->recording->timeline.has_shared_memory;
    for (const struct pmu_mem_sample *sample = samples; sample < samples + count; sample++) {
        size_t bit = filter_bit(sample->addr & -line_size);
        if ((can_filter && !(c2c->filter[bit / 8] >> bit % 8 & 1)) || !is_usable(sample))
            continue;
        const struct candidate *line = pk_map_find(candidates, line_of(namer, sample, line_size).key);
        if (!line)
            continue;
        uint64_t key[] = {
            (uint64_t)(line - (const struct candidate *)candidates->items) << 32 |
                (sample->addr & (line_size - 1)),
            sample->pc,
            (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid,
            (uint32_t)(sample->tid == -1 ? sample->cpu : -1),
        };
        struct use *use = pk_map_find(&part->uses, key);
        if (!use) {
            use = pk_map_add(&part->uses, key);
            if (!use)
                return PMU_ERR_MEMORY;
            describe_use(use, namer, sample, line_size);
        }
        count_sample(&use->public.traffic, sample);
    }
    return 0;
}

static bool merge_candidates(struct pmu_mem_c2c *c2c)
{
    for (size_t part = 0; part < c2c->recording->options.threads; part++) {
        const struct pk_map *candidates = &c2c->parts[part].candidates;
        for (size_t i = 0; i < candidates->count; i++) {
            const struct candidate *line = pk_map_item(candidates, i);
            size_t bit = filter_bit(line->key[1]);
            c2c->filter[bit / 8] |= (uint8_t)(1U << bit % 8);
            if (!pk_map_find_or_add(&c2c->parts[0].candidates, line->key))
                return false;
        }
    }
    return true;
}

static bool merge_uses(struct pmu_mem_c2c *c2c)
{
    struct pk_map *all = &c2c->parts[0].uses;
    for (size_t part = 1; part < c2c->recording->options.threads; part++) {
        struct pk_map *uses = &c2c->parts[part].uses;
        for (size_t i = 0; i < uses->count; i++) {
            const struct use *use = pk_map_item(uses, i);
            struct use *merged = pk_map_find_or_add(all, use->key);
            if (!merged)
                return false;
            if (merged->public.traffic.loads || merged->public.traffic.stores)
                pk_add_traffic(&merged->public.traffic, &use->public.traffic);
            else
                *merged = *use;
        }
        pk_map_free(uses);
    }
    return true;
}

static const struct use *use_around(const struct pmu_mem_use *public)
{
    return (const struct use *)((const char *)public - offsetof(struct use, public));
}

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = use_around(*(const struct pmu_mem_use *const *)left);
    const struct use *b = use_around(*(const struct pmu_mem_use *const *)right);
    for (size_t i = 0; i < PK_COUNT(a->key); i++)
        if (a->key[i] != b->key[i])
            return a->key[i] < b->key[i] ? -1 : 1;
    return 0;
}

static int compare_lines(const void *left, const void *right)
{
    const struct pmu_mem_line *a = left;
    const struct pmu_mem_line *b = right;
    if (a->traffic.peer_loads != b->traffic.peer_loads)
        return a->traffic.peer_loads > b->traffic.peer_loads ? -1 : 1;
    if (a->traffic.peer_latency != b->traffic.peer_latency)
        return a->traffic.peer_latency > b->traffic.peer_latency ? -1 : 1;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->uses[0]->pid > b->uses[0]->pid) - (a->uses[0]->pid < b->uses[0]->pid);
}

static bool sort_uses(struct pmu_mem_c2c *c2c)
{
    const struct pk_map *uses = &c2c->parts[0].uses;
    c2c->uses = calloc(uses->count + 1, sizeof(const struct pmu_mem_use *));
    if (!c2c->uses)
        return false;
    for (size_t i = 0; i < uses->count; i++) {
        struct pmu_mem_use *use = &((struct use *)pk_map_item(uses, i))->public;
        use->names.thread =
            pk_timeline_last_name(&c2c->recording->timeline, (struct pk_task){use->pid, use->tid});
        c2c->uses[i] = use;
    }
    pk_sort(c2c->uses, uses->count, sizeof(const struct pmu_mem_use *), compare_uses);
    return true;
}

static bool collect_lines(struct pmu_mem_c2c *c2c)
{
    size_t count = c2c->parts[0].uses.count;
    bool hides_stores = c2c->recording->summary.has_no_stores;
    uint64_t unwritten = 0;
    uint64_t unshared = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct use *start = use_around(c2c->uses[first]);
        while (end < count && use_around(c2c->uses[end])->key[0] >> 32 == start->key[0] >> 32)
            end++;
        struct pmu_mem_line line = {
            .address = start->address, .use_count = end - first, .uses = c2c->uses + first};
        if (!pk_judge_line(&line))
            return false;
        if (!c2c->options.all && !line.traffic.writes && !line.traffic.hitm_loads && !hides_stores)
            unwritten++;
        else if (!c2c->options.all && line.threads < 2)
            unshared++;
        else if (!pk_push(&c2c->lines, line))
            return false;
    }
    pk_sort(c2c->lines.items, c2c->lines.count, sizeof *c2c->lines.items, compare_lines);
    if (hides_stores && c2c->lines.count)
        pk_note(c2c->recording, "without stores, a line that is only read may look contended");
    if (unwritten)
        pk_note(c2c->recording,
                "lines left out that came from another core but had no sampled write: %" PRIu64, unwritten);
    if (unshared)
        pk_note(c2c->recording,
                "lines left out that came from another core but had only one sampled thread: %" PRIu64,
                unshared);
    return !c2c->recording->is_out_of_memory;
}

/* To find no line is not to find that there is none. */
static void note_blindness(const struct pmu_mem_c2c *c2c)
{
    bool has_seen_level = false;
    for (size_t i = 0; i < c2c->recording->options.threads; i++)
        has_seen_level |= c2c->parts[i].has_seen_level;
    if (!has_seen_level)
        pk_note(c2c->recording,
                "this recording cannot show contention: no load says where its data came from");
    else if (c2c->recording->metadata.used_events_for_levels)
        pk_note(c2c->recording, "this recording can show contention only if the core has SPE's snoop event");
}

static int build(struct pmu_mem_c2c *c2c, const struct pmu_mem_c2c_options *theirs, struct pmu_error *error)
{
    struct pmu_mem_recording *recording = c2c->recording;
    struct pmu_mem_c2c_options options;
    PK_TRY(pk_copy_options(&options, sizeof options, theirs, error));
    if (options.line_size && !is_line_size(options.line_size))
        return pk_fail(error, PMU_ERR_ARGUMENT, "the line size is not a power of two from 16 to 4096");
    c2c->options = options;
    c2c->parts = calloc(recording->options.threads, sizeof *c2c->parts);
    if (!c2c->parts)
        return pk_fail_memory(error);
    for (size_t i = 0; i < recording->options.threads; i++)
        c2c->parts[i] = (struct part){c2c, PK_MAP_OF(struct candidate), PK_MAP_OF(struct use), false};
    if (recording->inputs.items[0].is_pipe && !recording->was_read)
        PK_TRY(pk_feed_spool(&recording->inputs.items[0], false, error));

    struct pk_sink sink = {find_candidates, c2c->parts, sizeof *c2c->parts, .wants_timeline = true};
    PK_TRY(pk_scan(recording, &sink, error));
    if (!merge_candidates(c2c))
        return pk_fail_memory(error);
    sink.take = gather_uses;
    if (c2c->parts[0].candidates.count)
        PK_TRY(pk_scan(recording, &sink, error));
    else
        note_blindness(c2c);
    return merge_uses(c2c) && sort_uses(c2c) && collect_lines(c2c) ? 0 : pk_fail_memory(error);
}

int pmu_mem_c2c(struct pmu_mem_recording *recording, const struct pmu_mem_c2c_options *options,
                struct pmu_mem_c2c **c2c, struct pmu_error *error)
{
    *c2c = calloc(1, sizeof **c2c);
    if (!*c2c)
        return pk_fail_memory(error);
    (*c2c)->recording = recording;
    int status = build(*c2c, options, error);
    if (status != 0) {
        pmu_mem_c2c_free(*c2c);
        *c2c = NULL;
    }
    return status;
}

const struct pmu_mem_line *pmu_mem_c2c_line(const struct pmu_mem_c2c *c2c, size_t index)
{
    return index < c2c->lines.count ? &c2c->lines.items[index] : NULL;
}

void pmu_mem_c2c_free(struct pmu_mem_c2c *c2c)
{
    if (!c2c)
        return;
    for (size_t i = 0; c2c->parts && i < c2c->recording->options.threads; i++) {
        pk_map_free(&c2c->parts[i].candidates);
        pk_map_free(&c2c->parts[i].uses);
    }
    free(c2c->parts);
    free(c2c->uses);
    free(c2c->lines.items);
    free(c2c);
}
