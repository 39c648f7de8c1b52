#include "platform_list.h"

#include "cli.h"
#include "output.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct line {
    const struct pmu_match *match;
    uint64_t code;
};

static bool find_code(const struct pmu_match *match, uint64_t *code)
{
    const struct pmu_device_info *info;
    struct pmu_event event;
    if (!match->device || (pmu_entry_flags(&match->entry) & (PMU_ENTRY_METRIC | PMU_ENTRY_MEMORY)) ||
        pmu_device_info(match->device, &info, NULL) != 0 || !(info->flags & PMU_DEVICE_CORE) ||
        pmu_entry_encode(&match->entry, match->device, &event, NULL) != 0 ||
        (event.flags & (PMU_EVENT_LEGACY | PMU_EVENT_NO_LAYOUT)))
        return false;
    for (unsigned word = 1; word < PMU_CONFIG_WORDS; word++)
        if (pmu_attr_config(&event.attr, word))
            return false;
    *code = pmu_attr_config(&event.attr, 0);
    return true;
}

static size_t collect_lines(const struct pmu_match *const *matches, size_t count, bool aliases,
                            struct line *lines)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_alias = pmu_entry_layer(&matches[i]->entry) == PMU_LAYER_KERNEL;
        if (is_alias == aliases && find_code(matches[i], &lines[found].code))
            lines[found++].match = matches[i];
    }
    return found;
}

static int compare_lines(const void *left_line, const void *right_line)
{
    const struct line *left = left_line, *right = right_line;
    if (left->code != right->code)
        return left->code < right->code ? -1 : 1;
    return strcasecmp(left->match->name, right->match->name);
}

static void print_line(const struct line *line)
{
    const char *periods = pmu_entry_text(&line->match->entry, PMU_TEXT_PERIOD_RANGE);
    char *name = cli_allocated(strdup(line->match->name));
    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    const char *start = line->match->brief, *end = start + strlen(start);
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    printf("0x%" PRIx64 "\t", line->code);
    out_text(stdout, name);
    putchar('\t');
    out_text(stdout, periods ? periods : "0-0");
    putchar('\t');
    out_span(stdout, start, end);
    putchar('\n');
    free(name);
}

static int print_lines(struct line *lines, size_t count)
{
    if (!count)
        return cli_fail("no core event here is described by a code alone");
    for (size_t i = 1; i < count; i++)
        if (lines[i].match->device != lines[0].match->device)
            return cli_fail(
                "a platform list describes one kind of core; choose one, as with --pmu %s or --pmu %s",
                lines[0].match->pmu, lines[i].match->pmu);
    qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++)
        print_line(&lines[i]);
    return 0;
}

int cli_print_platform_list(const struct pmu_match *const *matches, size_t count)
{
    struct line *lines = cli_allocated(calloc(count + 1, sizeof *lines));
    /* The kernel's aliases mostly repeat a table's events, so they serve only where there is no table. */
    size_t found = collect_lines(matches, count, false, lines);
    int status = print_lines(lines, found ? found : collect_lines(matches, count, true, lines));
    free(lines);
    return status;
}
