#include "base/index.h"
#include "event/match.h"
#include "event/other_cpus.h"
#include "event/query.h"

#include <fnmatch.h>
#include <stdlib.h>

/* These break ties between equal fits of the words: most users want a core event that the vendor stands by.
 */
enum {
    CORE_POINTS = 9,
    EVENT_POINTS = 3,
    TRUSTED_POINTS = 6
};

struct found {
    struct pmu_match match;
    uint32_t name_length, order;
    bool is_metric;
};

struct results {
    struct pmu_matches matches;
    PK_VECTOR(const struct pmu_match *) items;
    struct pk_arena arena;
};

struct search {
    struct pmu_search_options options;
    struct pk_query query;
    struct results *results;
    struct pmu_error *error;
    struct pk_model current; /* `cpu` is NULL for the caller's machine */
    struct pk_index aliases; /* of the current machine, among the results */

    /* The entry in hand, which comes once for each PMU that has it. */
    struct pmu_match match;
    bool is_settled; /* no further PMU can add a result */
};

static bool has_topic(const struct pmu_match *match, const char *pattern)
{
    if (fnmatch(pattern, match->topic, FNM_CASEFOLD) == 0)
        return true;
    const char *groups = pmu_entry_text(&match->entry, PMU_TEXT_GROUPS);
    char group[PK_MAX_NAME];
    for (struct pk_span rest = pk_span_of(groups ? groups : ""), field;
         groups && pk_span_split(&rest, ';', &field);) {
        struct pk_text text = pk_text_start(group, sizeof group);
        pk_text_printf(&text, "%.*s", PK_SPAN_ARGS(field));
        if (fnmatch(pattern, group, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool is_on_pmu(const struct search *search, const struct pmu_match *match)
{
    const char *pattern = search->options.pmu, *own = pmu_entry_text(&match->entry, PMU_TEXT_PMU);
    if (match->device)
        return pmu_device_matches(match->device, pattern);
    if (own)
        return pk_name_fit(own, pattern) != PK_FIT_NONE;
    struct pmu_device *const *cores;
    size_t count;
    return pmu_machine_core_devices(search->current.machine, &cores, &count, NULL) == 0 && count == 1 &&
           pmu_device_matches(cores[0], pattern);
}

/* Sets the entry's score, and returns whether it passes the tests that are the same on all its PMUs. */
static bool take_entry(struct search *search, const struct pmu_entry *entry, struct pmu_device *device)
{
    /* Over all CPUs, what is common comes once from the caller's machine, and the rest from the models. */
    if ((search->options.flags & PMU_SEARCH_ALL_CPUS) &&
        pk_entry_is_common(entry) == (search->current.cpu != NULL)) {
        search->match.entry = *entry;
        return false;
    }
    search->match = pk_match_of(search->current.machine, entry, device);
    search->match.cpu = search->current.cpu;
    if (search->options.topic && !has_topic(&search->match, search->options.topic))
        return false;
    return !search->query.count ||
           (search->match.score = pk_query_score(&search->query, &search->match)) != 0;
}

static bool is_hidden(const struct search *search, const struct pmu_match *match, unsigned flags)
{
    struct pmu_matches *matches = &search->results->matches;
    if (!match->device && !(flags & PMU_ENTRY_METRIC) && !(search->options.flags & PMU_SEARCH_ABSENT))
        return ++matches->hidden_absent;
    if ((flags & PMU_ENTRY_DEPRECATED) && !(search->options.flags & PMU_SEARCH_DEPRECATED))
        return ++matches->hidden_deprecated;
    return false;
}

/* Each box of an uncore unit has its own copy of a kernel alias. Returns 1 for all but the first. */
static int check_alias(struct search *search, const struct pmu_match *match)
{
    uint32_t hash = pk_hash_name(pk_span_of(match->name)) + pk_hash_name(pk_span_of(match->pmu));
    PK_FOR_EACH_MATCH(item, &search->aliases, hash) {
        const struct pmu_match *seen = search->results->items.items[item];
        if (strcmp(seen->name, match->name) == 0 && strcmp(seen->pmu, match->pmu) == 0)
            return 1;
    }
    return pk_index_add(&search->aliases, hash, search->results->items.count) ? 0
                                                                              : pk_fail_memory(search->error);
}

static int add_result(struct search *search, struct pmu_match *match, unsigned flags)
{
    struct results *results = search->results;
    PK_TRY(pk_match_name_pmu(match, &results->arena, search->error));
    if (pmu_entry_layer(&match->entry) == PMU_LAYER_KERNEL) {
        int status = check_alias(search, match);
        if (status != 0)
            return status < 0 ? status : 0;
    }
    struct found *found = pk_arena_new(&results->arena, struct found, 1);
    if (!found || !pk_push(&results->items, &found->match))
        return pk_fail_memory(search->error);
    *found = (struct found){*match, .order = (uint32_t)results->items.count,
                            .is_metric = flags & PMU_ENTRY_METRIC};
    if (search->query.count) {
        found->name_length = (uint32_t)strlen(match->name);
        found->match.score += (pk_device_is_core(match->device) ? CORE_POINTS : 0) +
                              (found->is_metric ? 0 : EVENT_POINTS) +
                              (flags & (PMU_ENTRY_DEPRECATED | PMU_ENTRY_EXPERIMENTAL) ? 0 : TRUSTED_POINTS);
    }
    return 0;
}

static int visit(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct search *search = context;
    if (entry->private_record != search->match.entry.private_record)
        search->is_settled = !take_entry(search, entry, device);
    if (search->is_settled)
        return 0;
    struct pmu_match match = search->match;
    match.entry = *entry;
    match.device = device;
    if (search->options.pmu && !is_on_pmu(search, &match))
        return 0;
    search->is_settled = !pk_device_is_core(device);
    unsigned flags = pmu_entry_flags(entry);
    return is_hidden(search, &match, flags) ? 0 : add_result(search, &match, flags);
}

static int search_machine(struct search *search, struct pk_model model)
{
    search->current = model;
    search->match.entry = (struct pmu_entry){0};
    int status = pk_each_entry(model.machine, search->options.flags, NULL, visit, search, search->error);
    pk_index_free(&search->aliases);
    search->aliases = (struct pk_index){0};
    return status;
}

static int visit_system(const struct pmu_entry *entry, struct pmu_device *device, void *context)
{
    struct search *search = context;
    search->current.cpu = pmu_entry_table(entry);
    return visit(entry, device, search);
}

static int search_all_cpus(struct search *search, struct pmu_machine *machine)
{
    const struct pk_model *models;
    size_t count;
    PK_TRY(pk_machine_models(machine, &models, &count, search->error));
    for (size_t i = 0; i < count; i++)
        PK_TRY(search_machine(search, models[i]));
    search->current.machine = machine;
    search->options.flags |= PMU_SEARCH_ABSENT;
    return pk_each_system_entry(machine, search->options.flags, NULL, &search->results->arena, visit_system,
                                search, search->error);
}

static const struct found *found_at(const void *item)
{
    return (const struct found *)*(const struct pmu_match *const *)item;
}

static int compare_names(const struct found *left, const struct found *right)
{
    /* Only a table's events are sure to be in lower case, and for them strcmp is much faster. */
    bool is_lower = !left->is_metric && left->match.entry.private_table && right->match.entry.private_table;
    int order = (is_lower ? strcmp : pk_compare_names)(left->match.name, right->match.name);
    return order ? order : left->order < right->order ? -1 : 1;
}

static int compare_by_topic(const void *left_item, const void *right_item)
{
    const struct found *left = found_at(left_item), *right = found_at(right_item);
    if (left->is_metric != right->is_metric)
        return left->is_metric - right->is_metric;
    int order = left->match.topic == right->match.topic ? 0 : strcmp(left->match.topic, right->match.topic);
    return order ? order : compare_names(left, right);
}

static int compare_by_score(const void *left_item, const void *right_item)
{
    const struct found *left = found_at(left_item), *right = found_at(right_item);
    if (left->match.score != right->match.score)
        return right->match.score - left->match.score;
    if (left->name_length != right->name_length)
        return left->name_length < right->name_length ? -1 : 1;
    return left->is_metric != right->is_metric ? left->is_metric - right->is_metric
                                               : compare_names(left, right);
}

/* The first result with the same name and kind as `item`, which is added to the index if it is that one. */
static struct found *first_namesake(struct results *results, struct pk_index *firsts, size_t item)
{
    struct found *found = (struct found *)results->items.items[item];
    uint32_t hash = pk_hash_name((struct pk_span){found->match.name, found->name_length});
    PK_FOR_EACH_MATCH(other, firsts, hash) {
        struct found *first = (struct found *)results->items.items[other];
        if (first->is_metric == found->is_metric &&
            pk_compare_names(first->match.name, found->match.name) == 0)
            return first;
    }
    return pk_index_add(firsts, hash, item) ? found : NULL;
}

/* Gives namesakes on other PMUs and CPUs the best of their scores, so that they come together. */
static int share_scores(struct results *results, struct pmu_error *error)
{
    struct pk_index firsts = {0};
    bool has_memory = true;
    for (size_t step = 0; has_memory && step < 2 * results->items.count; step++) {
        size_t item = step % results->items.count; /* once to gather, once to hand out */
        struct found *found = (struct found *)results->items.items[item],
                     *first = first_namesake(results, &firsts, item);
        has_memory = first;
        if (first && first->match.score < found->match.score)
            first->match.score = found->match.score;
        else if (first)
            found->match.score = first->match.score;
    }
    pk_index_free(&firsts);
    return has_memory ? 0 : pk_fail_memory(error);
}

static int run_search(struct search *search, struct pmu_machine *machine)
{
    struct results *results = search->results;
    PK_TRY(pk_query_parse(&search->query, search->options.words, &results->arena, search->error));
    PK_TRY(search_machine(search, (struct pk_model){NULL, machine}));
    if (search->options.flags & PMU_SEARCH_ALL_CPUS)
        PK_TRY(search_all_cpus(search, machine));
    if (search->query.count)
        PK_TRY(share_scores(results, search->error));
    pk_sort(results->items.items, results->items.count, sizeof(const struct pmu_match *),
            search->query.count ? compare_by_score : compare_by_topic);
    results->matches.items = results->items.items;
    results->matches.count = results->items.count;
    return 0;
}

int pmu_search(struct pmu_machine *machine, const struct pmu_search_options *options,
               struct pmu_matches **matches, struct pmu_error *error)
{
    struct search search = {.error = error};
    *matches = NULL;
    PK_TRY(pk_copy_options(&search.options, sizeof search.options, options, error));
    if (!(search.results = calloc(1, sizeof *search.results)))
        return pk_fail_memory(error);
    int status = run_search(&search, machine);
    if (status == 0)
        *matches = &search.results->matches;
    else
        pmu_matches_free(&search.results->matches);
    return status;
}

void pmu_matches_free(struct pmu_matches *matches)
{
    struct results *results = (struct results *)matches;
    if (!results)
        return;
    pk_arena_free(&results->arena);
    free(results->items.items);
    free(results);
}
