/*
 * A load that had to fetch its line from another core shares truly with the threads that write the offset
 * that it reads, and falsely with those that write only elsewhere in the line. Each writer counts by its
 * share of the writes, and the line is called after the greater part of its peer loads.
 */
#include "mem/sharing.h"

#include "mem/map.h"

struct sharer {
    uint64_t key[1];
    uint64_t weight;
    unsigned offset_plus_one; /* the last offset at which it was counted */
};

void pk_add_traffic(struct pmu_mem_traffic *sum, const struct pmu_mem_traffic *traffic)
{
    sum->loads += traffic->loads;
    sum->stores += traffic->stores;
    sum->writes += traffic->writes;
    sum->peer_loads += traffic->peer_loads;
    sum->hitm_loads += traffic->hitm_loads;
    sum->remote_loads += traffic->remote_loads;
    sum->peer_latency += traffic->peer_latency;
}

static struct sharer *sharer_of(struct pk_map *sharers, const struct pmu_mem_use *use)
{
    return pk_map_find_or_add(sharers, &(uint64_t){(uint64_t)(uint32_t)use->cpu << 32 | (uint32_t)use->tid});
}

static uint64_t weight_of(const struct pmu_mem_use *use, bool writes_only)
{
    return writes_only ? use->traffic.writes : use->traffic.loads + use->traffic.stores;
}

struct votes {
    double for_true, all;
};

/* `uses` are those at one offset. */
static void vote_at_offset(struct pk_map *sharers, uint64_t total, const struct pmu_mem_use *const *uses,
                           size_t count, bool writes_only, struct votes *votes)
{
    unsigned mark = uses[0]->offset + 1;
    uint64_t here = 0;
    for (size_t i = 0; i < count; i++) {
        struct sharer *sharer = sharer_of(sharers, uses[i]);
        if (weight_of(uses[i], writes_only) && sharer->offset_plus_one != mark) {
            sharer->offset_plus_one = mark;
            here += sharer->weight;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct sharer *reader = sharer_of(sharers, uses[i]);
        uint64_t others = total - reader->weight;
        uint64_t others_here = here - (reader->offset_plus_one == mark ? reader->weight : 0);
        if (others) {
            votes->for_true += (double)uses[i]->traffic.peer_loads * (double)others_here / (double)others;
            votes->all += (double)uses[i]->traffic.peer_loads;
        }
    }
}

static bool vote(struct pmu_mem_line *line, bool writes_only, struct votes *votes)
{
    struct pk_map sharers = PK_MAP_OF(struct sharer);
    uint64_t total = 0;
    for (size_t i = 0; i < line->use_count; i++) {
        struct sharer *sharer = sharer_of(&sharers, line->uses[i]);
        if (!sharer) {
            pk_map_free(&sharers);
            return false;
        }
        sharer->weight += weight_of(line->uses[i], writes_only);
        total += weight_of(line->uses[i], writes_only);
    }
    for (size_t first = 0, end = 0; first < line->use_count; first = end) {
        while (end < line->use_count && line->uses[end]->offset == line->uses[first]->offset)
            end++;
        vote_at_offset(&sharers, total, line->uses + first, end - first, writes_only, votes);
    }
    line->threads = sharers.count;
    pk_map_free(&sharers);
    return true;
}

bool pk_judge_line(struct pmu_mem_line *line)
{
    for (size_t i = 0; i < line->use_count; i++)
        pk_add_traffic(&line->traffic, &line->uses[i]->traffic);
    /* Where no other thread's write was sampled, any of its accesses shows which bytes it uses. */
    struct votes votes = {0, 0};
    if (!vote(line, true, &votes) || (votes.all == 0 && !vote(line, false, &votes)))
        return false;
    line->is_true_sharing = 2 * votes.for_true > votes.all;
    return true;
}
