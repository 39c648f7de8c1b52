#include "import/mapfile.h"

#include "import/cells.h"
#include "import/job.h"
#include "import/path.h"

#include <fnmatch.h>

enum column {
    PATTERN,
    TARGET,
    TYPE,
    ROLE,
    COLUMNS
};
enum {
    MAX_CELLS = 16,
    MAX_ROWS = 10000
};

struct layout {
    char separator;
    size_t cell[COLUMNS];
};

static char find_separator(struct pk_span line)
{
    static const char candidates[] = ",;\t|";
    char best = ',';
    size_t most = 0;
    for (const char *candidate = candidates; *candidate; candidate++) {
        size_t count = 0;
        for (size_t i = 0; i < line.length; i++)
            count += line.text[i] == *candidate;
        /* A row has three cells or more. Bars are also in patterns, so they come last. */
        if (count > most && (most < 2 || *candidate == ';')) {
            most = count;
            best = *candidate;
        }
    }
    return best;
}

/* Whether the row names the columns, which may then come in any order. */
static bool take_header(char *const *cells, struct layout *layout)
{
    static const char *const titles[COLUMNS] = {"Family-model", "Filename", "EventType", "Core Role Name"};
    bool is_header = cells[2][0] && !strpbrk(cells[0], "0123456789*[") && !strpbrk(cells[1], "0123456789");
    for (size_t i = 0; i < MAX_CELLS; i++)
        is_header |= pk_compare_names(cells[i], titles[PATTERN]) == 0;
    for (size_t i = 0; is_header && i < MAX_CELLS; i++)
        for (size_t column = 0; column < COLUMNS; column++)
            if (pk_compare_names(cells[i], titles[column]) == 0)
                layout->cell[column] = i;
    return is_header;
}

static const char *tidy_path(char *path)
{
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    while (path[0] == '/' || pk_starts_with(path, "./"))
        path++;
    return path;
}

static int take_row(struct pk_mapfile *mapfile, struct pk_span line, unsigned number, struct layout *layout,
                    struct pk_arena *arena, struct pmu_error *error)
{
    char *cells[MAX_CELLS];
    if (!mapfile->count)
        layout->separator = find_separator(line);
    for (size_t i = 0; i < MAX_CELLS; i++) {
        cells[i] = pk_take_cell(&line, layout->separator, arena);
        if (!cells[i])
            return pk_fail_memory(error);
    }
    if (take_header(cells, layout))
        return 0;
    struct pk_map_row row = {cells[layout->cell[PATTERN]], tidy_path(cells[layout->cell[TARGET]]),
                             cells[layout->cell[TYPE]], cells[layout->cell[ROLE]], number};
    if (row.pattern[0] && row.target[0]) {
        mapfile->rows[mapfile->count++] = row;
        return 0;
    }
    pk_error_set(error, PMU_ERR_FORMAT, "%s:%u: the row has no %s", mapfile->path, number,
                 row.pattern[0] ? "folder" : "CPU id");
    pk_error_hint(error, "a row is CPU-ID,VERSION,FOLDER,TYPE, and a comment starts with #");
    return PMU_ERR_FORMAT;
}

int pk_mapfile_parse(const char *path, struct pk_span text, struct pk_arena *arena,
                     struct pk_mapfile *mapfile, struct pmu_error *error)
{
    struct pk_lines lines = {.rest = text};
    struct pk_span line;
    size_t count = 0;
    while (pk_next_line(&lines, &line))
        if (++count > MAX_ROWS)
            return pk_fail(error, PMU_ERR_LIMIT, "%s: more rows than the limit of %d", path, MAX_ROWS);
    *mapfile = (struct pk_mapfile){.path = path, .rows = pk_arena_new(arena, struct pk_map_row, count)};
    if (!mapfile->rows)
        return pk_fail_memory(error);
    struct layout layout = {.cell = {[PATTERN] = 0, [TARGET] = 2, [TYPE] = 3, [ROLE] = 6}};
    for (lines = (struct pk_lines){.rest = text}; pk_next_line(&lines, &line);)
        PK_TRY(take_row(mapfile, line, lines.number, &layout, arena, error));
    return 0;
}

int pk_mapfile_read(const char *folder, struct pk_arena *arena, struct pk_mapfile *mapfile,
                    struct pmu_error *error)
{
    *mapfile = (struct pk_mapfile){0};
    struct pk_input input = {.path = pk_path_join(arena, folder, "mapfile.csv")};
    if (!input.path)
        return pk_fail_memory(error);
    if (!pk_is_file(input.path))
        return 0;
    struct pk_span text;
    int status = pk_input_load(&input, &text, error);
    if (status == 0)
        status = pk_mapfile_parse(input.path, text, arena, mapfile, error);
    pk_input_clear(&input);
    return status;
}

const char *pk_architecture_of(const char *pattern)
{
    /* A PVR starts with a zero byte, and a MIDR's low half with an implementer, which is never 0. */
    static const struct {
        const char *shape, *architecture;
    } shapes[] = {
        {"IBM*", "s390"},           {"0x*-0x*-0x*", "riscv"},
        {"[a-z]*-[0-9]*-*", "x86"}, {"0x0000000041??[bc]*", "arm"},
        {"0x00000000?*", "arm64"},  {"0x00*", "powerpc"},
        {"00*", "powerpc"},         {"0x41??[bc]???", "arm"},
        {"0x????????", "arm64"},
    };
    pattern += *pattern == '^';
    for (size_t i = 0; i < PK_COUNT(shapes); i++)
        if (fnmatch(shapes[i].shape, pattern, FNM_CASEFOLD) == 0)
            return shapes[i].architecture;
    return NULL;
}
