/* Source lines from DWARF, which is opened only for this. */
#include "mem/file.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct pk_source_lines {
    Dwfl *dwfl;
    Dwarf_Addr bias;
    PK_VECTOR(struct unit_range) ranges; /* libdw's own index needs .debug_aranges, which clang leaves out */
};

static int compare_ranges(const void *left, const void *right)
{
    const struct unit_range *a = left;
    const struct unit_range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool index_units(struct pk_source_lines *lines, Dwarf *dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        /* Code that the linker dropped is left at address 0. */
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
            if (start && start < end && !pk_push(&lines->ranges, (struct unit_range){start, end, die}))
                return false;
    }
    pk_sort(lines->ranges.items, lines->ranges.count, sizeof(struct unit_range), compare_ranges);
    return true;
}

static bool open_lines(struct pk_file *file)
{
    struct pk_source_lines *lines = file->source_lines = calloc(1, sizeof *lines);
    if (!lines)
        return false;
    Dwfl_Module *module = NULL;
    lines->dwfl = pk_open_dwfl(file, &module);
    Dwarf *dwarf = lines->dwfl ? dwfl_module_getdwarf(module, &lines->bias) : NULL;
    if (dwarf)
        return index_units(lines, dwarf);
    dwfl_end(lines->dwfl);
    lines->dwfl = NULL;
    return true;
}

static int compare_with_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct unit_range *range = item;
    return (address >= range->end) - (address < range->start);
}

static const char *find_line(struct pmu_mem_recording *recording, struct pk_source_lines *lines,
                             uint64_t address)
{
    address -= lines->bias;
    struct unit_range *range =
        lines->ranges.count
            ? bsearch(&address, lines->ranges.items, lines->ranges.count, sizeof *range, compare_with_range)
            : NULL;
    Dwarf_Line *line = range ? dwarf_getsrc_die(&range->unit, address) : NULL;
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (!path || dwarf_lineno(line, &number) != 0)
        return NULL;
    return pk_intern_format(recording, "%s:%d", basename(path), number);
}

const char *pk_source_line(struct pmu_mem_recording *recording, struct pk_file *file, uint64_t address)
{
    if (!file->elf_path)
        return NULL;
    pthread_mutex_lock(&recording->lock);
    errno = 0;
    if (!file->source_lines && !open_lines(file))
        recording->is_out_of_memory = true;
    pk_check_memory(recording);
    const char *line = file->source_lines ? find_line(recording, file->source_lines, address) : NULL;
    pk_check_memory(recording);
    pthread_mutex_unlock(&recording->lock);
    return line;
}

void pk_source_lines_free(struct pk_source_lines *lines)
{
    if (!lines)
        return;
    dwfl_end(lines->dwfl);
    free(lines->ranges.items);
    free(lines);
}
