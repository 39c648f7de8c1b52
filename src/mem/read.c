/* Samples one at a time. */
#include "mem/decode.h"

struct reader {
    unsigned names;
    pmu_mem_visitor *visit;
    void *context;
};

static int visit_batch(void *state, struct pk_namer *namer, const struct pmu_mem_sample *samples,
                       size_t count)
{
    const struct reader *reader = state;
    for (size_t i = 0; i < count; i++) {
        struct pmu_mem_names names = pk_name_sample(namer, &samples[i], reader->names);
        PK_TRY(reader->visit(&samples[i], &names, reader->context));
    }
    return 0;
}

int pmu_mem_read(struct pmu_mem_recording *recording, const struct pmu_mem_read_options *options,
                 pmu_mem_visitor *visit, void *context, struct pmu_error *error)
{
    struct pmu_mem_read_options chosen;
    PK_TRY(pk_copy_options(&chosen, sizeof chosen, options, error));
    struct reader reader = {chosen.names, visit, context};
    struct pk_sink sink = {
        .take = visit_batch,
        .states = &reader,
        .in_order = true,
        .all = chosen.all,
        .wants_timeline = true,
    };
    return pk_scan(recording, &sink, error);
}
