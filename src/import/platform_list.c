/* The platform event list: 0xCODE, NAME, MIN-MAX and a description on each line, joined by tabs. */
#include "import/cells.h"
#include "import/formats.h"

#include <inttypes.h>

static bool parse_period_range(const char *cell, uint64_t *least, uint64_t *most)
{
    struct pk_span rest = pk_span_of(cell), first;
    return pk_span_split(&rest, '-', &first) && rest.text &&
           pk_parse_number(pk_span_trim(first), 0, least) == 0 &&
           pk_parse_number(pk_span_trim(rest), 0, most) == 0;
}

/* What follows the first cell: a tab, unless an editor or a spreadsheet has changed them. */
static char find_separator(struct pk_span line)
{
    if (memchr(line.text, '\t', line.length))
        return '\t';
    size_t at = 0;
    while (at < line.length && !strchr(" ,;|", line.text[at]))
        at++;
    while (at < line.length && line.text[at] == ' ')
        at++;
    return (char)(at < line.length && strchr(",;|", line.text[at]) ? line.text[at] : ' ');
}

/* Tabs may be repeated to line columns up. */
static char *take_filled_cell(struct pk_span *line, char separator, struct pk_arena *arena)
{
    char *cell;
    do
        cell = pk_take_cell(line, separator, arena);
    while (cell && !*cell && line->length);
    return cell;
}

static int bad_line(const char *problem, const char *cell, struct pmu_error *error)
{
    pk_error_set(error, PMU_ERR_SYNTAX, "'%.80s' %s", cell, problem);
    pk_error_hint(error, "a line of a platform list is 0xCODE<TAB>NAME<TAB>MIN-MAX<TAB>description");
    return PMU_ERR_SYNTAX;
}

static int read_line(struct pk_input *input, struct pk_span line, unsigned number, struct pmu_error *error)
{
    line = pk_span_trim(line);
    char separator = find_separator(line), *cells[3];
    for (size_t i = 0; i < PK_COUNT(cells); i++) {
        cells[i] = take_filled_cell(&line, separator, &input->arena);
        if (!cells[i])
            return pk_fail_memory(error);
    }
    uint64_t least, most;
    bool is_range_first = parse_period_range(cells[1], &least, &most);
    bool has_range = is_range_first || parse_period_range(cells[2], &least, &most);
    if (!has_range && !input->items.count && !strpbrk(cells[0], "0123456789"))
        return 0; /* a heading */

    /* Without its "0x", a code such as 10 could be hex or decimal. */
    struct pmu_term term = {.name = "config"};
    if (cells[0][0] != '0' || pk_lower(cells[0][1]) != 'x' ||
        pk_parse_number(pk_span_of(cells[0]), 0, &term.value))
        return bad_line("is not a code such as 0x1b, of at most 64 bits", cells[0], error);
    const char *name = cells[is_range_first ? 2 : 1];
    if (!has_range)
        return bad_line("is not a range of periods such as 0-0", cells[2], error);
    if (least > most)
        return bad_line("is a range whose MIN is above its MAX", cells[is_range_first ? 1 : 2], error);
    if (!*name || strchr(name, ' '))
        return bad_line("is not an event's name", name, error);

    while (separator != '\t' && line.length && line.text[line.length - 1] == separator)
        line.length--;
    char range[2 * sizeof "18446744073709551615"], *description = pk_take_cell(&line, '\0', &input->arena);
    snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, least, most);
    struct pk_item item = {
        .line = number,
        .terms = &term,
        .term_count = 1,
        .text = {[PMU_TEXT_NAME] = name,
                 [PMU_TEXT_BRIEF] = description,
                 [PMU_TEXT_PMU] = input->pmu,
                 [PMU_TEXT_TOPIC] = "platform",
                 [PMU_TEXT_PERIOD_RANGE] = pk_arena_strdup(&input->arena, most ? range : "")}};
    if (!description || !item.text[PMU_TEXT_PERIOD_RANGE])
        return pk_fail_memory(error);
    while ((description = strchr(description, '\t')))
        *description = ' ';
    return pk_input_add(input, &item, error);
}

int pk_read_platform_list(struct pk_input *input, struct pmu_error *error)
{
    struct pk_lines lines = {0};
    PK_TRY(pk_input_load(input, &lines.rest, error));
    for (struct pk_span line; pk_next_line(&lines, &line);) {
        int status = read_line(input, line, lines.number, error);
        if (status != 0) {
            pk_error_prefix(error, "%s:%u", input->path, lines.number);
            return status;
        }
    }
    return input->items.count ? 0
                              : pk_fail(error, PMU_ERR_FORMAT, "%s: there are no events in it", input->path);
}
