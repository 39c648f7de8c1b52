#include "mem/file.h"

#include <stdatomic.h>
#include <stdlib.h>

#define MOST_NOTES 40 /* past which missing files are no longer named */

struct known_file {
    uint64_t key[2]; /* the interned path, and a hash of the build id; zeros for the kernel */
    struct pk_file *file;
};

void pk_init_files(struct pmu_mem_recording *recording)
{
    recording->files = PK_MAP_OF(struct known_file);
}

void pk_free_files(struct pmu_mem_recording *recording)
{
    for (size_t i = 0; i < recording->files.count; i++) {
        struct pk_file *file = ((struct known_file *)pk_map_item(&recording->files, i))->file;
        if (!file)
            continue;
        free(file->segments.items);
        free(file->functions.items);
        free(file->variables.items);
        pk_source_lines_free(file->source_lines);
    }
    pk_map_free(&recording->files);
}

static struct pk_file *file_with_key(struct pmu_mem_recording *recording, const uint64_t *key,
                                     const char *path, const struct pk_build_id *id)
{
    struct known_file *known = path ? pk_map_find_or_add(&recording->files, key) : NULL;
    if (known && !known->file && (known->file = pk_arena_new(&recording->arena, struct pk_file, 1))) {
        known->file->path = path;
        known->file->build_id = *id;
    }
    return known ? known->file : NULL;
}

struct pk_file *pk_kernel_file(const struct pmu_mem_recording *recording)
{
    const struct known_file *known = pk_map_find(&recording->files, (uint64_t[2]){0, 0});
    return known ? known->file : NULL;
}

static bool span_starts_with(struct pk_span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static struct pk_span base_name(struct pk_span path)
{
    const char *slash = memrchr(path.text, '/', path.length);
    return slash ? (struct pk_span){slash + 1, path.length - (size_t)(slash + 1 - path.text)} : path;
}

/* The name ends with a symbol, and the offset is that symbol's address. */
static bool name_kernel(struct pmu_mem_recording *recording, struct pk_mapping *mapping, struct pk_span path,
                        const struct pk_build_id *id)
{
    mapping->dso = pk_intern(recording, pk_span_of(PK_KERNEL_NAME));
    mapping->file = file_with_key(recording, (uint64_t[2]){0, 0}, mapping->dso, id);
    if (!mapping->file)
        return false;
    size_t skipped = strlen(PK_KERNEL_NAME);
    mapping->file->anchor =
        pk_intern(recording, (struct pk_span){path.text + skipped, path.length - skipped});
    mapping->file->anchor_address = mapping->offset;
    /* An old perf starts the kernel at 0. */
    if (mapping->start == 0)
        mapping->start = mapping->offset ? mapping->offset : mapping->end;
    return mapping->file->anchor != NULL;
}

static bool is_anonymous(struct pk_span path)
{
    return path.length == 0 || span_starts_with(path, "//anon") || span_starts_with(path, "/dev/zero") ||
           span_starts_with(path, "/anon_hugepage");
}

bool pk_name_mapping(struct pmu_mem_recording *recording, struct pk_mapping *mapping, struct pk_span path,
                     const struct pk_build_id *id, bool is_kernel)
{
    if (is_kernel && span_starts_with(path, PK_KERNEL_NAME))
        return name_kernel(recording, mapping, path, id);
    if (is_anonymous(path))
        path = pk_span_of("[anon]");
    bool is_file = path.text[0] == '/';
    mapping->label = mapping->dso = pk_intern(recording, is_file ? base_name(path) : path);
    if (!is_file || is_kernel || !mapping->dso)
        return mapping->dso != NULL;

    const char *interned = pk_intern(recording, path);
    uint64_t key[] = {(uintptr_t)interned, pk_hash_bytes(id->bytes, id->size)};
    mapping->label = pk_intern_format(recording, "[%s]", mapping->dso);
    mapping->file = file_with_key(recording, key, interned, id);
    if (mapping->file && mapping->is_executable && !mapping->file->code_size) {
        mapping->file->code_offset = mapping->offset;
        mapping->file->code_size = mapping->end - mapping->start;
    }
    return mapping->file && mapping->label;
}

static void load_locked(struct pmu_mem_recording *recording, struct pk_file *file)
{
    const struct pk_build_id *id = pk_recorded_build_id(&recording->metadata, file->path);
    if (id && !file->build_id.size)
        file->build_id = *id;
    /* The user's own list goes first. Otherwise an image is better, as it has sizes and source lines. */
    bool is_listed = file->anchor && recording->options.kallsyms && pk_load_kallsyms(recording, file);
    const char *failure = is_listed ? NULL : pk_load_elf(recording, file);
    if (failure && file->anchor && !recording->options.kallsyms && pk_load_kallsyms(recording, file))
        failure = NULL;
    pk_symbols_sort(&file->functions);
    pk_symbols_sort(&file->variables);
    if (failure && recording->notes.count >= MOST_NOTES)
        pk_note(recording, "no symbols for further files");
    else if (failure && file->anchor)
        pk_note(recording, "no symbols for the kernel: its vmlinux and its kallsyms are not here");
    else if (failure)
        pk_note(recording, "no symbols for %s: %s", file->path, failure);
}

void pk_load_file(struct pmu_mem_recording *recording, struct pk_file *file)
{
    if (atomic_load_explicit(&file->is_loaded, memory_order_acquire))
        return;
    pthread_mutex_lock(&recording->lock);
    if (!atomic_load_explicit(&file->is_loaded, memory_order_relaxed))
        load_locked(recording, file);
    atomic_store_explicit(&file->is_loaded, true, memory_order_release);
    pthread_mutex_unlock(&recording->lock);
}

bool pk_mapping_bias(struct pmu_mem_recording *recording, const struct pk_mapping *mapping, uint64_t *bias)
{
    pk_load_file(recording, mapping->file);
    const struct pk_segment *best = NULL;
    for (size_t i = 0; i < mapping->file->segments.count; i++) {
        const struct pk_segment *segment = &mapping->file->segments.items[i];
        bool overlaps = segment->offset < mapping->offset + (mapping->end - mapping->start) &&
                        mapping->offset < segment->offset + segment->file_size;
        /* Segments can share a page of the file. */
        if (overlaps && (!best || (segment->is_executable && !best->is_executable)))
            best = segment;
    }
    if (best)
        *bias = mapping->start - mapping->offset + best->offset - best->address;
    return best != NULL;
}
