#include "mem/recording.h"
#include "base/threads.h"

#include "base/file.h"
#include "mem/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_THREADS 64U

static const char *intern_locked(struct pmu_mem_recording *recording, struct pk_span text)
{
    uint32_t hash = pk_hash_bytes(text.text, text.length);
    PK_FOR_EACH_MATCH(index, &recording->string_index, hash) {
        const char *known = recording->strings.items[index];
        if (strncmp(known, text.text, text.length) == 0 && !known[text.length])
            return known;
    }
    const char *copy = pk_arena_copy(&recording->arena, text.text, text.length);
    if (copy && pk_push(&recording->strings, copy) &&
        pk_index_add(&recording->string_index, hash, recording->strings.count - 1))
        return copy;
    recording->is_out_of_memory = true;
    return NULL;
}

const char *pk_intern(struct pmu_mem_recording *recording, struct pk_span text)
{
    pthread_mutex_lock(&recording->lock);
    const char *interned = intern_locked(recording, text);
    pthread_mutex_unlock(&recording->lock);
    return interned;
}

const char *pk_intern_format(struct pmu_mem_recording *recording, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return pk_intern(recording, pk_span_of(text));
}

void pk_check_memory(struct pmu_mem_recording *recording)
{
    if (errno != ENOMEM)
        return;
    pthread_mutex_lock(&recording->lock);
    recording->is_out_of_memory = true;
    pthread_mutex_unlock(&recording->lock);
}

void pk_add_note(struct pmu_mem_recording *recording, const char *interned)
{
    pthread_mutex_lock(&recording->lock);
    bool is_new = interned != NULL;
    for (size_t i = 0; is_new && i < recording->notes.count; i++)
        is_new = recording->notes.items[i] != interned;
    if (is_new && !pk_push(&recording->notes, interned))
        recording->is_out_of_memory = true;
    pthread_mutex_unlock(&recording->lock);
}

const char *pmu_mem_note(const struct pmu_mem_recording *recording, size_t index)
{
    return index < recording->notes.count ? recording->notes.items[index] : NULL;
}

const struct pmu_mem_summary *pmu_mem_summary(const struct pmu_mem_recording *recording)
{
    return &recording->summary;
}

bool pmu_mem_is_pipe(const struct pmu_mem_recording *recording)
{
    return recording->inputs.items[0].is_pipe;
}

void pmu_mem_close(struct pmu_mem_recording *recording)
{
    if (!recording)
        return;
    for (size_t i = 0; i < recording->inputs.count; i++)
        pk_feed_close(&recording->inputs.items[i]);
    free(recording->inputs.items);
    pk_free_files(recording);
    pk_metadata_free(&recording->metadata);
    pk_timeline_free(&recording->timeline);
    free(recording->strings.items);
    pk_index_free(&recording->string_index);
    free(recording->notes.items);
    pk_arena_free(&recording->arena);
    pthread_mutex_destroy(&recording->lock);
    free(recording);
}

static int take_options(struct pmu_mem_recording *recording, const struct pmu_mem_options *theirs,
                        struct pmu_error *error)
{
    struct pmu_mem_options *options = &recording->options;
    PK_TRY(pk_copy_options(options, sizeof *options, theirs, error));
    options->threads = pk_thread_count(options->threads, MOST_THREADS);
    const char **texts[] = {&options->symfs, &options->build_id_cache, &options->kallsyms};
    for (size_t i = 0; i < PK_COUNT(texts); i++)
        if (*texts[i] && !(*texts[i] = pk_intern(recording, pk_span_of(*texts[i]))))
            return pk_fail_memory(error);
    if (options->symfs && access(options->symfs, X_OK) != 0)
        return pk_fail_errno(error, "cannot look for symbols in %s", options->symfs);
    if (options->kallsyms && access(options->kallsyms, R_OK) != 0)
        return pk_fail_errno(error, "cannot read %s", options->kallsyms);
    recording->metadata.chosen_midr = options->midr;
    return 0;
}

/* Where the bytes are: at a path, behind a descriptor, or else in memory. */
struct source {
    const char *name;
    bool is_path;
    int fd;
    const void *bytes;
    size_t size;
};

static int add_input(struct pmu_mem_recording *recording, struct source source, struct pmu_error *error)
{
    const char *name = source.name ? pk_intern(recording, pk_span_of(source.name)) : NULL;
    if (!name || !pk_reserve(&recording->inputs, 1))
        return pk_fail_memory(error);
    int fd = source.is_path ? open(name, O_RDONLY | O_CLOEXEC) : source.fd;
    if (source.is_path && fd < 0)
        return pk_fail_errno(error, "cannot open %s", name);
    struct pk_feed *input = &recording->inputs.items[recording->inputs.count++];
    if (fd >= 0)
        return pk_feed_from_fd(input, fd, source.is_path, name, error);
    pk_feed_from_memory(input, source.bytes, source.size, name);
    return 0;
}

/* `perf record --threads` writes the header to "data", and each thread's records to a "data.N". */
static int add_folder(struct pmu_mem_recording *recording, const char *path, struct pmu_error *error)
{
    struct pk_names names;
    PK_TRY(pk_list_folder(AT_FDCWD, path, &recording->arena, &names, error));
    struct source source = {.name = pk_intern_format(recording, "%s/data", path), .is_path = true};
    PK_TRY(add_input(recording, source, error));
    for (size_t i = 0; i < names.count; i++) {
        uint64_t number = 0;
        if (!pk_starts_with(names.items[i], "data.") ||
            pk_parse_number(pk_span_of(names.items[i] + strlen("data.")), 10, &number) != 0)
            continue;
        source.name = pk_intern_format(recording, "%s/%s", path, names.items[i]);
        PK_TRY(add_input(recording, source, error));
    }
    return 0;
}

static int set_up(struct pmu_mem_recording *recording, struct source source,
                  const struct pmu_mem_options *options, struct pmu_error *error)
{
    PK_TRY(take_options(recording, options, error));
    struct stat status;
    if (source.is_path && !recording->options.raw_spe && stat(source.name, &status) == 0 &&
        S_ISDIR(status.st_mode))
        PK_TRY(add_folder(recording, source.name, error));
    else
        PK_TRY(add_input(recording, source, error));
    PK_TRY(pk_read_header(recording, error));
    return recording->is_out_of_memory ? pk_fail_memory(error) : 0;
}

static int open_source(struct source source, const struct pmu_mem_options *options,
                       struct pmu_mem_recording **result, struct pmu_error *error)
{
    *result = NULL;
    struct pmu_mem_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return pk_fail_memory(error);
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&recording->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pk_metadata_init(&recording->metadata);
    pk_timeline_init(&recording->timeline);
    pk_init_files(recording);
    int status = set_up(recording, source, options, error);
    if (status == 0)
        *result = recording;
    else
        pmu_mem_close(recording);
    return status;
}

int pmu_mem_open(const char *path, const struct pmu_mem_options *options,
                 struct pmu_mem_recording **recording, struct pmu_error *error)
{
    return open_source((struct source){.name = path, .is_path = true}, options, recording, error);
}

int pmu_mem_open_fd(int fd, const char *name, const struct pmu_mem_options *options,
                    struct pmu_mem_recording **recording, struct pmu_error *error)
{
    if (fd < 0)
        return pk_fail(error, PMU_ERR_ARGUMENT, "%d is no file descriptor", fd);
    return open_source((struct source){.name = name ? name : "the input", .fd = fd}, options, recording,
                       error);
}

int pmu_mem_open_buffer(const void *bytes, size_t size, const struct pmu_mem_options *options,
                        struct pmu_mem_recording **recording, struct pmu_error *error)
{
    struct source source = {.name = "the buffer", .fd = -1, .bytes = bytes, .size = size};
    return open_source(source, options, recording, error);
}
