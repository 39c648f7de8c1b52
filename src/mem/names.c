#include "mem/names.h"

#include "mem/file.h"

#include <sys/param.h>

/* Between a program's code and its last variable lie at most: constants, a gap, relocations, data and bss. */
#define MOST_IMAGE_MAPPINGS 8
#define REGION_SHIFT 16
#define STACK_REACH ((uint64_t)8 << 20) /* the usual limit on its size */

static const char kernel_name[] = "[kernel]";
static const char guest_name[] = "[guest]";

struct known_line {
    uint64_t key[2]; /* the file, and the address in it */
    const char *line;
};

void pk_namer_init(struct pk_namer *namer, struct pmu_mem_recording *recording)
{
    namer->recording = recording;
    namer->source_lines = PK_MAP_OF(struct known_line);
}

void pk_namer_free(struct pk_namer *namer)
{
    pk_map_free(&namer->source_lines);
}

void pk_namer_forget(struct pk_namer *namer)
{
    namer->thread_view = namer->space_view = namer->kernel_view = (struct pk_view){0};
    namer->code_space = namer->code_range = NULL;
    if (namer->has_code)
        memset(namer->code, 0, sizeof namer->code);
    if (namer->has_regions)
        memset(namer->regions, 0, sizeof namer->regions);
    namer->has_code = namer->has_regions = false;
}

/* A sample without a process can only be of the one process that was recorded, if there was just one. */
static inline const struct pk_space *process_space(struct pk_namer *namer,
                                                   const struct pmu_mem_sample *sample)
{
    const struct pk_timeline *timeline = &namer->recording->timeline;
    bool is_anonymous = !(sample->has & (PMU_MEM_HAS_PID | PMU_MEM_HAS_TID));
    return pk_space_at(timeline, &namer->space_view, is_anonymous ? timeline->only_pid : sample->pid,
                       pk_time_of(sample));
}

static inline const struct pk_space *kernel_space(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    return pk_space_at(&namer->recording->timeline, &namer->kernel_view, PK_KERNEL_PID, pk_time_of(sample));
}

/* ---- Code ---- */

static inline const struct pk_space *code_space(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    if (sample->flags & PMU_MEM_GUEST || !(sample->has & PMU_MEM_HAS_PC))
        return NULL;
    return sample->flags & PMU_MEM_KERNEL ? kernel_space(namer, sample) : process_space(namer, sample);
}

static const struct pk_mapping *code_mapping(struct pk_namer *namer, const struct pk_space *space,
                                             uint64_t pc)
{
    const struct pk_space *range = namer->code_range;
    if (!range || namer->code_space != space || pc < range->start || pc >= range->end) {
        namer->code_space = space;
        range = namer->code_range = pk_space_find(space, pc);
    }
    return range ? range->mapping : NULL;
}

/* Finds the loaded file that has the sample's instruction, and the address in it. */
static struct pk_file *locate_code(struct pk_namer *namer, const struct pmu_mem_sample *sample,
                                   uint64_t *address)
{
    const struct pk_mapping *mapping = code_mapping(namer, code_space(namer, sample), sample->pc);
    if (!mapping)
        return NULL;
    struct pk_file *file = sample->flags & PMU_MEM_KERNEL ? pk_kernel_file(namer->recording) : mapping->file;
    uint64_t bias = 0;
    if (file && file->anchor) {
        pk_load_file(namer->recording, file);
        bias = file->kernel_bias;
    } else if (!file || !pk_mapping_bias(namer->recording, mapping, &bias)) {
        return NULL;
    }
    *address = sample->pc - bias;
    return file;
}

const char *pk_name_dso(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    const struct pk_mapping *mapping = code_mapping(namer, code_space(namer, sample), sample->pc);
    if (mapping)
        return mapping->dso;
    if (sample->flags & PMU_MEM_GUEST)
        return guest_name;
    return sample->flags & PMU_MEM_KERNEL ? kernel_name : NULL;
}

static const char *look_up_symbol(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    uint64_t address = 0;
    struct pk_file *file = locate_code(namer, sample, &address);
    struct pk_symbol *symbol = file ? pk_symbols_find(&file->functions, address) : NULL;
    return symbol ? pk_symbol_label(namer->recording, symbol) : NULL;
}

const char *pk_name_symbol(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    const struct pk_space *space = code_space(namer, sample);
    if (!space)
        return NULL;
    struct pk_code *code = &namer->code[pk_mix(sample->pc) >> (64 - PK_CODE_CACHE_BITS)];
    if (code->pc == sample->pc && code->space == space)
        return code->symbol;
    /* Each mmap makes a new space, in which most code is where it was. */
    const struct pk_mapping *mapping = code_mapping(namer, space, sample->pc);
    bool is_known = code->pc == sample->pc && code->mapping == mapping;
    *code =
        (struct pk_code){sample->pc, space, mapping, is_known ? code->symbol : look_up_symbol(namer, sample)};
    namer->has_code = true;
    return code->symbol;
}

const char *pk_name_source_line(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    uint64_t address = 0;
    struct pk_file *file = locate_code(namer, sample, &address);
    if (!file || !file->elf_path)
        return NULL;
    uint64_t key[] = {(uintptr_t)file, address};
    struct known_line *known = pk_map_find(&namer->source_lines, key);
    if (known)
        return known->line;
    const char *line = pk_source_line(namer->recording, file, address);
    known = pk_map_add(&namer->source_lines, key);
    if (known)
        known->line = line;
    return line;
}

/* ---- Data ---- */

static bool is_code_of_file(const struct pk_space *range)
{
    return range->mapping->is_executable && range->mapping->file;
}

/* Takes the image of a code mapping if one of its segments lies in the region. */
static bool try_image(struct pk_namer *namer, const struct pk_mapping *code, struct pk_region *region)
{
    const struct pk_file *own = region->mapping ? region->mapping->file : NULL;
    uint64_t bias = 0;
    if ((own && own->path != code->file->path) || !pk_mapping_bias(namer->recording, code, &bias))
        return false;
    for (size_t i = 0; i < code->file->segments.count; i++) {
        const struct pk_segment *segment = &code->file->segments.items[i];
        if (segment->address + bias <= region->last &&
            region->first < segment->address + bias + segment->size) {
            region->image = code->file;
            region->bias = bias;
            return true;
        }
    }
    return false;
}

/*
 * Variables go by the nearest code of a file, and not by their own mapping: bss is anonymous, and a recording
 * may have no data mappings at all. Constants can lie before the code.
 */
static void find_image(struct pk_namer *namer, const struct pk_space *space, const struct pk_space *below,
                       const struct pk_space *above, struct pk_region *region)
{
    const struct pk_space *unused = NULL;
    for (int i = 0; below && !is_code_of_file(below) && below->start && i < MOST_IMAGE_MAPPINGS; i++)
        pk_space_around(space, below->start - 1, &below, &unused);
    if (below && is_code_of_file(below) && try_image(namer, below->mapping, region))
        return;
    if (above && is_code_of_file(above) && (!region->mapping || region->mapping->file))
        try_image(namer, above->mapping, region);
}

/* The fault that makes a stack grow comes before the record of its growth. */
static void part_gap_below(const struct pk_space *above, uint64_t address, struct pk_region *gap)
{
    if (!above || !above->mapping->label || strcmp(above->mapping->label, "[stack]") != 0)
        return;
    uint64_t edge = above->start - MIN(above->start, STACK_REACH);
    if (address >= edge) {
        gap->first = MAX(gap->first, edge);
        gap->label = above->mapping->label;
    } else {
        gap->last = MIN(gap->last, edge - 1);
    }
}

static struct pk_region look_up_region(struct pk_namer *namer, const struct pmu_mem_sample *sample,
                                       const struct pk_space *space)
{
    const struct pk_space *below = NULL;
    const struct pk_space *above = NULL;
    pk_space_around(space, sample->addr, &below, &above);
    struct pk_region region = {.first = below ? below->end : 0,
                               .last = above ? above->start - 1 : UINT64_MAX};
    if (below && sample->addr < below->end) {
        region = (struct pk_region){below->start, below->end - 1, .mapping = below->mapping};
        region.label = below->mapping->label;
    } else {
        /* A 64-bit kernel has the upper half, and a 32-bit one all from its first mapping up. */
        const struct pk_space *unused = NULL;
        const struct pk_space *lowest = NULL;
        pk_space_around(kernel_space(namer, sample), 0, &unused, &lowest);
        uint64_t kernel_start =
            MIN(lowest && lowest->start <= UINT32_MAX ? lowest->start : UINT64_MAX, UINT64_C(1) << 63);
        region.is_kernel = sample->addr >= kernel_start;
        if (region.is_kernel) {
            region.first = MAX(region.first, kernel_start);
            region.label = kernel_name;
            region.image = pk_kernel_file(namer->recording);
        } else {
            region.last = MIN(region.last, kernel_start - 1);
            part_gap_below(above, sample->addr, &region);
        }
    }
    region.space = space;
    return region;
}

static inline struct pk_region *cached_region(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    const struct pk_space *space = process_space(namer, sample);
    uint64_t hash = pk_mix((sample->addr >> REGION_SHIFT) + (uintptr_t)space);
    struct pk_region *region = &namer->regions[hash >> (64 - PK_REGION_CACHE_BITS)];
    if (region->space != space || sample->addr < region->first || sample->addr > region->last ||
        !region->last) {
        *region = look_up_region(namer, sample, space);
        namer->has_regions = true;
    }
    return region;
}

const struct pk_region *pk_find_region(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    return cached_region(namer, sample);
}

static void load_image(struct pk_namer *namer, struct pk_region *region)
{
    region->has_sought_image = true;
    if (!region->is_kernel) {
        const struct pk_space *below = NULL;
        const struct pk_space *above = NULL;
        pk_space_around(region->space, region->first, &below, &above);
        find_image(namer, region->space, below, above, region);
    } else if (region->image) {
        pk_load_file(namer->recording, region->image);
        region->bias = region->image->kernel_bias;
    }
}

const char *pk_name_data(struct pk_namer *namer, const struct pmu_mem_sample *sample, uint64_t *offset)
{
    *offset = UINT64_MAX;
    if (!(sample->has & PMU_MEM_HAS_ADDR))
        return NULL;
    if (sample->flags & PMU_MEM_GUEST)
        return guest_name;
    struct pk_region *region = cached_region(namer, sample);
    if (!region->has_sought_image)
        load_image(namer, region);
    uint64_t address = sample->addr - region->bias;
    struct pk_symbol *variable = region->image ? pk_symbols_find(&region->image->variables, address) : NULL;
    if (!variable)
        return region->label;
    *offset = address - variable->start;
    return pk_symbol_label(namer->recording, variable);
}

/* ---- The rest ---- */

const char *pk_name_event(const struct pmu_mem_recording *recording, size_t event)
{
    return event < recording->metadata.events.count ? recording->metadata.events.items[event].name : NULL;
}

static const char *name_thread(struct pk_namer *namer, const struct pmu_mem_sample *sample)
{
    const struct pk_thread *thread =
        pk_thread_at(&namer->recording->timeline, &namer->thread_view, sample->tid, pk_time_of(sample));
    if (thread)
        return thread->name;
    return sample->tid == 0 ? PK_IDLE_NAME : NULL;
}

struct pmu_mem_names pk_name_sample(struct pk_namer *namer, const struct pmu_mem_sample *sample,
                                    unsigned keys)
{
    uint64_t offset = 0;
    return (struct pmu_mem_names){
        .event = keys >> PMU_MEM_KEY_EVENT & 1 ? pk_name_event(namer->recording, sample->event) : NULL,
        .thread = keys >> PMU_MEM_KEY_THREAD & 1 ? name_thread(namer, sample) : NULL,
        .symbol = keys >> PMU_MEM_KEY_SYMBOL & 1 ? pk_name_symbol(namer, sample) : NULL,
        .dso = keys >> PMU_MEM_KEY_DSO & 1 ? pk_name_dso(namer, sample) : NULL,
        .srcline = keys >> PMU_MEM_KEY_SRCLINE & 1 ? pk_name_source_line(namer, sample) : NULL,
        .data = keys >> PMU_MEM_KEY_DATA & 1 ? pk_name_data(namer, sample, &offset) : NULL,
    };
}
