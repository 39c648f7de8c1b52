/* The start of a recording, and the sections that a file has outside its records. */
#include "mem/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define LARGEST_SECTION ((uint64_t)256 << 20)
#define LARGEST_ATTR 4096
#define SECTION_SIZE sizeof(struct pk_perf_section)

static struct pk_perf_section take_section(struct pk_bytes *bytes)
{
    struct pk_perf_section section = {.offset = pk_take64(bytes)};
    section.size = pk_take64(bytes);
    return section;
}

static struct pk_bytes view(struct pmu_mem_recording *recording, uint64_t offset, size_t size)
{
    struct pk_bytes bytes = {.is_big_endian = recording->metadata.is_big_endian};
    bytes.left = pk_feed_view(&recording->inputs.items[0], offset, size, &bytes.at);
    return bytes;
}

static bool is_inside(const struct pk_feed *input, struct pk_perf_section section)
{
    return section.offset <= input->size && section.size <= input->size - section.offset;
}

/* The section is inside the file. The caller frees `*copy`, after a failure too. */
static int load(struct pmu_mem_recording *recording, struct pk_perf_section section, uint8_t **copy,
                struct pk_bytes *bytes, struct pmu_error *error)
{
    const struct pk_feed *input = &recording->inputs.items[0];
    if (section.size > LARGEST_SECTION)
        return pk_fail(error, PMU_ERR_LIMIT,
                       "%s: the header section at byte %" PRIu64 " is larger than %d MiB", input->name,
                       section.offset, (int)(LARGEST_SECTION >> 20));
    *copy = malloc((size_t)section.size + 1);
    if (!*copy)
        return pk_fail_memory(error);
    if (!pk_feed_copy(input, section.offset, (size_t)section.size, *copy))
        return pk_fail_errno(error, "cannot read %s", input->name);
    *bytes = (struct pk_bytes){*copy, (size_t)section.size, recording->metadata.is_big_endian, false};
    return 0;
}

static int read_events(struct pmu_mem_recording *recording, const struct pk_perf_header *header,
                       struct pmu_error *error)
{
    const struct pk_feed *input = &recording->inputs.items[0];
    if (header->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || header->attr_size > LARGEST_ATTR ||
        header->attrs.size < header->attr_size)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: the header is damaged: it describes no event",
                       input->name);
    if (!is_inside(input, header->attrs))
        return pk_fail(error, PMU_ERR_FORMAT, "%s is cut at byte %" PRIu64 ", before the end of its header",
                       input->name, input->size);
    uint64_t room_for_ids = input->size;
    for (uint64_t i = 0; i < header->attrs.size / header->attr_size; i++) {
        uint64_t offset = header->attrs.offset + i * header->attr_size;
        struct pk_bytes entry = view(recording, offset, (size_t)header->attr_size);
        struct pk_bytes attr = pk_take_part(&entry, header->attr_size - SECTION_SIZE);
        struct pk_perf_section section = take_section(&entry);
        if (!is_inside(input, section) || section.size > room_for_ids)
            return pk_fail(error, PMU_ERR_FORMAT,
                           "%s: the event at byte %" PRIu64 " has its ids outside the file", input->name,
                           offset);
        room_for_ids -= section.size;
        uint8_t *copy = NULL;
        struct pk_bytes ids;
        int status = load(recording, section, &copy, &ids, error);
        if (status == 0)
            status = pk_add_recorded_event(recording, attr, ids, error);
        free(copy);
        PK_TRY(status);
    }
    return 0;
}

static int read_features(struct pmu_mem_recording *recording, uint64_t features, struct pmu_error *error)
{
    const struct pk_feed *input = &recording->inputs.items[0];
    uint64_t offset = recording->data_offset + recording->data_size;
    bool is_cut = false;
    for (; features; features &= features - 1, offset += SECTION_SIZE) {
        unsigned feature = (unsigned)__builtin_ctzll(features);
        struct pk_bytes entry = view(recording, offset, SECTION_SIZE);
        struct pk_perf_section section = take_section(&entry);
        bool is_there = !entry.is_short && is_inside(input, section);
        is_cut |= !is_there;
        if (!is_there || !pk_is_useful_feature(feature))
            continue;
        uint8_t *copy = NULL;
        struct pk_bytes bytes;
        int status = load(recording, section, &copy, &bytes, error);
        if (status == 0)
            status = pk_take_feature(recording, feature, bytes, error);
        free(copy);
        PK_TRY(status);
    }
    if (is_cut)
        pk_note(recording, "%s is cut after its last record: event names and build ids may be missing",
                input->name);
    return 0;
}

/* The bits are an array of longs, and nothing says how long those were. Every perf sets the host name's bit.
 */
static uint64_t take_feature_bits(struct pk_bytes *bytes)
{
    uint64_t bits = pk_take64(bytes);
    bool is_in_halves =
        bytes->is_big_endian && !(bits >> PK_FEATURE_HOSTNAME & 1) && bits >> (32 + PK_FEATURE_HOSTNAME) & 1;
    return is_in_halves ? bits << 32 | bits >> 32 : bits;
}

static int read_file_header(struct pmu_mem_recording *recording, uint64_t size, struct pmu_error *error)
{
    struct pk_feed *input = &recording->inputs.items[0];
    /* The end of a file is needed before its records. */
    if (input->is_pipe)
        PK_TRY(pk_feed_spool(input, false, error));
    struct pk_bytes bytes = view(recording, 0, (size_t)MIN(size, sizeof(struct pk_perf_header)));
    pk_take(&bytes, PK_PERF_PIPE_HEADER_SIZE, 1);
    struct pk_perf_header header = {.attr_size = pk_take64(&bytes)};
    header.attrs = take_section(&bytes);
    header.data = take_section(&bytes);
    header.event_types = take_section(&bytes);
    if (bytes.is_short || header.data.offset < size ||
        header.data.size > UINT64_MAX / 2 - header.data.offset || header.data.offset > UINT64_MAX / 2)
        return pk_fail(error, PMU_ERR_FORMAT, "%s: the header is cut or damaged", input->name);
    recording->data_offset = header.data.offset;
    recording->data_size = header.data.size;
    uint64_t features = take_feature_bits(&bytes);
    PK_TRY(read_events(recording, &header, error));
    if (features >> PK_FEATURE_DIR_FORMAT & 1 && recording->inputs.count == 1)
        pk_note(recording, "%s is one file of a folder; name the folder to read the rest", input->name);
    return header.data.size && is_inside(input, header.data) ? read_features(recording, features, error) : 0;
}

static bool starts_with(struct pk_bytes bytes, const char *magic)
{
    return bytes.left >= strlen(magic) && memcmp(bytes.at, magic, strlen(magic)) == 0;
}

int pk_read_header(struct pmu_mem_recording *recording, struct pmu_error *error)
{
    struct pk_feed *input = &recording->inputs.items[0];
    if (starts_with(view(recording, 0, PK_PERF_PIPE_HEADER_SIZE), "\x28\xb5\x2f\xfd"))
        PK_TRY(pk_feed_spool(input, true, error));
    struct pk_bytes bytes = view(recording, 0, PK_PERF_PIPE_HEADER_SIZE);
    PK_TRY(pk_feed_check(input, error));
    bool is_first_format = starts_with(bytes, "PERFFILE");
    bool is_perf_data = is_first_format || starts_with(bytes, "PERFILE2") || starts_with(bytes, "2ELIFREP");
    if (recording->options.raw_spe) {
        recording->metadata.has_spe = true;
        return is_perf_data ? pk_fail(error, PMU_ERR_FORMAT, "%s is a perf.data file, not a bare SPE trace",
                                      input->name)
                            : 0;
    }
    if (bytes.left == 0)
        return pk_fail(error, PMU_ERR_FORMAT, "%s is empty", input->name);
    if (!is_perf_data) {
        pk_error_set(error, PMU_ERR_FORMAT, "%s is not a perf.data file", input->name);
        pk_error_hint(error, "for a bare SPE trace, use --raw");
        return PMU_ERR_FORMAT;
    }
    if (bytes.left < PK_PERF_PIPE_HEADER_SIZE)
        return pk_fail(error, PMU_ERR_FORMAT, "%s is cut inside its header", input->name);
    /* The first format's magic is text, so there the header's small size shows the byte order. */
    recording->metadata.is_big_endian = bytes.is_big_endian =
        is_first_format ? bytes.at[8] == 0 : bytes.at[0] == '2';
    pk_take64(&bytes);
    uint64_t size = pk_take64(&bytes);
    recording->is_pipe_format = size == PK_PERF_PIPE_HEADER_SIZE;
    recording->data_offset = PK_PERF_PIPE_HEADER_SIZE;
    return recording->is_pipe_format ? 0 : read_file_header(recording, size, error);
}
