/* The perf.data file: its header, attrs and records. mem/format.h has the layout. */
#include "mem/record/recorder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    FILE_MODE = 0600, /* addresses give away where things are in other programs */
    USUAL_ATTR_SIZE = 120,
};

static void note_failure(struct pk_writer *writer, bool has_failed)
{
    if (has_failed && !writer->failure)
        writer->failure = errno ? errno : EIO;
}

void pk_write(struct pmu_recorder *recorder, const void *bytes, size_t size)
{
    struct pk_writer *writer = &recorder->writer;
    if (size && !writer->failure)
        note_failure(writer, fwrite_unlocked(bytes, 1, size, pmu_output_stream(writer->output)) != size);
    writer->position += size;
}

void pk_write_zeros(struct pmu_recorder *recorder, size_t count)
{
    static const char zeros[PK_PERF_STRING_ALIGN];
    for (; count; count -= MIN(count, sizeof zeros))
        pk_write(recorder, zeros, MIN(count, sizeof zeros));
}

void pk_write_at(struct pmu_recorder *recorder, uint64_t offset, const void *bytes, size_t size)
{
    struct pk_writer *writer = &recorder->writer;
    FILE *stream = pmu_output_stream(writer->output);
    note_failure(writer, fseeko(stream, (off_t)offset, SEEK_SET) != 0 ||
                             fwrite(bytes, 1, size, stream) != size ||
                             fseeko(stream, (off_t)writer->position, SEEK_SET) != 0);
}

void pk_write_record(struct pmu_recorder *recorder, uint32_t type, uint16_t misc, const void *body,
                     size_t size, const char *name)
{
    const struct {
        int32_t pid, tid;
        uint64_t time;
        uint32_t cpu, reserved;
        uint64_t id;
    } stamp = {.id = pk_tracker(recorder)->ids.items[0]};
    size_t length = name ? strnlen(name, PATH_MAX - 1) : 0;
    size_t padded = name ? roundup(length + 1, sizeof(uint64_t)) : 0;
    const struct perf_event_header header = {type, misc,
                                             (uint16_t)(sizeof header + size + padded + sizeof stamp)};
    pk_write(recorder, &header, sizeof header);
    pk_write(recorder, body, size);
    pk_write(recorder, name, length);
    pk_write_zeros(recorder, padded - length);
    pk_write(recorder, &stamp, sizeof stamp);
}

/* perf refuses an attr that is longer than its own, so fields that no event uses are left off. */
uint32_t pk_written_attr_size(const struct pmu_recorder *recorder)
{
    size_t words = USUAL_ATTR_SIZE / sizeof(uint64_t);
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        for (size_t i = words; i < PK_COUNT(sampler->event.attr.words); i++)
            words = sampler->event.attr.words[i] ? i + 1 : words;
    return (uint32_t)(words * sizeof(uint64_t));
}

void pk_write_attr(struct pmu_recorder *recorder, const struct pk_sampler *sampler)
{
    union pmu_attr attr = sampler->event.attr;
    attr.perf.size = pk_written_attr_size(recorder);
    pk_write(recorder, &attr, attr.perf.size);
}

static void write_header(struct pmu_recorder *recorder)
{
    struct pk_perf_header *header = &recorder->writer.header;
    *header = (struct pk_perf_header){
        .magic = PK_PERF_MAGIC,
        .size = sizeof *header,
        .attr_size = pk_written_attr_size(recorder) + sizeof(struct pk_perf_section),
        .attrs.offset = sizeof *header,
    };
    header->attrs.size = header->attr_size * recorder->samplers.count;
    struct pk_perf_section ids = {header->attrs.offset + header->attrs.size, 0};
    header->data.offset = ids.offset;
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        header->data.offset += sampler->ids.count * sizeof(uint64_t);

    pk_write(recorder, header, sizeof *header);
    PK_FOR_EACH_SAMPLER(sampler, recorder) {
        ids = (struct pk_perf_section){ids.offset + ids.size, sampler->ids.count * sizeof(uint64_t)};
        pk_write_attr(recorder, sampler);
        pk_write(recorder, &ids, sizeof ids);
    }
    PK_FOR_EACH_SAMPLER(sampler, recorder)
        pk_write(recorder, sampler->ids.items, sampler->ids.count * sizeof(uint64_t));
}

static int fail_unseekable(const char *path, struct pmu_error *error)
{
    return pk_fail(error, PMU_ERR_ARGUMENT,
                   "cannot record to %s: it must be a file of its own, not a pipe or terminal", path);
}

int pk_start_file(struct pmu_recorder *recorder, const char *path, struct pmu_error *error)
{
    struct pk_writer *writer = &recorder->writer;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)) /* opening it would wait for a reader */
        return fail_unseekable(path, error);
    writer->path = pk_recorder_text(recorder, "%s", path);
    PK_TRY(pmu_output_open(path, FILE_MODE, &writer->output, error));
    if (ftello(pmu_output_stream(writer->output)) != 0 ||
        fcntl(fileno(pmu_output_stream(writer->output)), F_GETFL) & O_APPEND)
        return fail_unseekable(path, error);
    write_header(recorder);
    return 0;
}

int pk_check_file(struct pmu_recorder *recorder, struct pmu_error *error)
{
    struct pk_writer *writer = &recorder->writer;
    note_failure(writer, fflush(pmu_output_stream(writer->output)) != 0);
    recorder->totals.file_bytes = writer->position;
    if (recorder->is_out_of_memory)
        return pk_fail_memory(error);
    errno = writer->failure;
    return writer->failure ? pk_fail_errno(error, "cannot write %s", writer->path) : 0;
}

int pk_finish_file(struct pmu_recorder *recorder, struct pmu_error *error)
{
    struct pk_writer *writer = &recorder->writer;
    writer->header.data.size = writer->position - writer->header.data.offset;
    pk_write_features(recorder);
    pk_write_at(recorder, 0, &writer->header, sizeof writer->header);
    PK_TRY(pk_check_file(recorder, error));
    struct pmu_output *output = writer->output;
    writer->output = NULL;
    return pmu_output_commit_keeping(output, ".old", error);
}
