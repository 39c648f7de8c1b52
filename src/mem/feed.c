#include "mem/feed.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define WINDOW_CAPACITY (8 * PK_VIEW_MAX)
#define LEAST_READ ((size_t)4 << 10)
#define MOST_READ ((size_t)256 << 10)

int pk_feed_from_fd(struct pk_feed *feed, int fd, bool owns_fd, const char *name, struct pmu_error *error)
{
    *feed = (struct pk_feed){.name = name, .fd = fd, .owns_fd = owns_fd};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return pk_fail_errno(error, "cannot read %s", name);
    feed->is_pipe = !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != 0;
    feed->size = feed->is_pipe ? UINT64_MAX : (uint64_t)status.st_size;
    feed->modified = feed->is_pipe ? 0 : status.st_mtime;
    feed->window = malloc(feed->is_pipe ? WINDOW_CAPACITY : PK_VIEW_MAX);
    return feed->window ? 0 : pk_fail_memory(error);
}

void pk_feed_from_memory(struct pk_feed *feed, const void *bytes, size_t size, const char *name)
{
    *feed = (struct pk_feed){.name = name, .fd = -1, .memory = size ? bytes : "", .size = size};
}

void pk_feed_close(struct pk_feed *feed)
{
    if (feed->owns_fd)
        close(feed->fd);
    free(feed->window);
    *feed = (struct pk_feed){.fd = -1};
}

bool pk_feed_copy(const struct pk_feed *feed, uint64_t offset, size_t size, void *copy)
{
    errno = 0;
    if (offset > feed->size || size > feed->size - offset)
        return false;
    if (feed->memory) {
        memcpy(copy, feed->memory + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(feed->fd, (char *)copy + done, size - done, (off_t)(offset + done)));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* Reads little after a jump, as between the buffers of a trace, and ever more while reading straight on. */
static void fill_from_file(struct pk_feed *feed, uint64_t offset, size_t size)
{
    bool goes_on = offset >= feed->window_offset && offset <= feed->window_offset + feed->window_size;
    feed->read_ahead = goes_on ? MIN(MAX(2 * feed->read_ahead, LEAST_READ), MOST_READ) : LEAST_READ;
    feed->window_offset = offset;
    feed->window_size = (size_t)MIN(MAX(size, feed->read_ahead), feed->size - offset);
    if (!pk_feed_copy(feed, offset, feed->window_size, feed->window)) {
        feed->system_error = errno ? errno : ENODATA;
        feed->window_size = 0;
    }
}

static void fill_from_pipe(struct pk_feed *feed, uint64_t offset, size_t size)
{
    while (feed->window_offset + feed->window_size < MIN(offset + size, feed->size)) {
        if (feed->window_size == WINDOW_CAPACITY) {
            size_t kept = 2 * PK_VIEW_MAX;
            memmove(feed->window, feed->window + WINDOW_CAPACITY - kept, kept);
            feed->window_offset += WINDOW_CAPACITY - kept;
            feed->window_size = kept;
        }
        size_t room = MIN(WINDOW_CAPACITY - feed->window_size, MOST_READ);
        ssize_t got = TEMP_FAILURE_RETRY(read(feed->fd, feed->window + feed->window_size, room));
        if (got < 0)
            feed->system_error = errno;
        if (got <= 0)
            feed->size = feed->window_offset + feed->window_size;
        else
            feed->window_size += (size_t)got;
    }
}

size_t pk_feed_view(struct pk_feed *feed, uint64_t offset, size_t size, const uint8_t **bytes)
{
    *bytes = (const uint8_t *)"";
    if (offset >= feed->size)
        return 0;
    size = (size_t)MIN(size, feed->size - offset);
    if (feed->memory) {
        *bytes = feed->memory + offset;
        return size;
    }
    if (feed->is_pipe)
        fill_from_pipe(feed, offset, size);
    else if (offset < feed->window_offset || offset + size > feed->window_offset + feed->window_size)
        fill_from_file(feed, offset, size);
    uint64_t end = feed->window_offset + feed->window_size;
    if (offset < feed->window_offset || offset >= end)
        return 0;
    *bytes = feed->window + (offset - feed->window_offset);
    return (size_t)MIN(size, end - offset);
}

size_t pk_feed_at_hand(const struct pk_feed *feed, uint64_t offset)
{
    return (size_t)((feed->memory ? feed->size : feed->window_offset + feed->window_size) - offset);
}

bool pk_feed_would_wait(const struct pk_feed *feed, uint64_t offset)
{
    struct pollfd readable = {.fd = feed->fd, .events = POLLIN};
    return feed->is_pipe && offset >= feed->window_offset + feed->window_size && poll(&readable, 1, 0) == 0;
}

int pk_feed_check(const struct pk_feed *feed, struct pmu_error *error)
{
    errno = feed->system_error;
    return errno ? pk_fail_errno(error, "cannot read %s", feed->name) : 0;
}

static int fail_to_spool(const struct pk_feed *feed, struct pmu_error *error)
{
    return pk_fail_errno(error, "cannot copy %s to a temporary file", feed->name);
}

struct spool {
    struct pk_feed *feed;
    FILE *file;
    ZSTD_DStream *zstd;    /* or NULL */
    const char *shortfall; /* why unpacking has not reached an end */
    bool is_damaged;
};

static bool write_unpacked(struct spool *spool, ZSTD_inBuffer packed)
{
    char buffer[1 << 15];
    ZSTD_outBuffer out;
    size_t wanted = 0;
    do {
        out = (ZSTD_outBuffer){buffer, sizeof buffer, 0};
        wanted = ZSTD_decompressStream(spool->zstd, &out, &packed);
        spool->is_damaged = ZSTD_isError(wanted);
        spool->shortfall = spool->is_damaged ? ZSTD_getErrorName(wanted) : wanted ? "it is cut" : NULL;
        if (fwrite(buffer, 1, out.pos, spool->file) != out.pos)
            return false;
    } while (!spool->is_damaged && (packed.pos < packed.size || (wanted && out.pos == out.size)));
    return true;
}

static int write_all(struct spool *spool, struct pmu_error *error)
{
    struct pk_feed *feed = spool->feed;
    const uint8_t *bytes = NULL;
    size_t size = 0;
    for (uint64_t at = 0; !spool->is_damaged && (size = pk_feed_view(feed, at, MOST_READ, &bytes));
         at += size)
        if (spool->zstd ? !write_unpacked(spool, (ZSTD_inBuffer){bytes, size, 0})
                        : fwrite(bytes, 1, size, spool->file) != size)
            return fail_to_spool(feed, error);
    PK_TRY(pk_feed_check(feed, error));
    /* A cut stream is sound as far as it goes, but damage may have come to light long after it happened. */
    if (spool->is_damaged || (spool->shortfall && ftello(spool->file) == 0))
        return pk_fail(error, PMU_ERR_FORMAT, "%s does not unpack: %s", feed->name, spool->shortfall);
    if (fflush(spool->file) != 0 || lseek(fileno(spool->file), 0, SEEK_SET) != 0)
        return fail_to_spool(feed, error);
    return 0;
}

/* tmpfile() ignores TMPDIR, and a recording may be too large for /tmp. */
static FILE *open_temporary(void)
{
    const char *folder = secure_getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/pmukit-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(fd, "w+");
    if (!file)
        close(fd);
    return file;
}

int pk_feed_spool(struct pk_feed *feed, bool unpack, struct pmu_error *error)
{
    struct spool spool = {.feed = feed, .file = open_temporary()};
    if (!spool.file)
        return fail_to_spool(feed, error);
    spool.zstd = unpack ? ZSTD_createDStream() : NULL;
    int status = unpack && !spool.zstd ? pk_fail_memory(error) : write_all(&spool, error);
    int fd = status == 0 ? fcntl(fileno(spool.file), F_DUPFD_CLOEXEC, 0) : -1;
    if (status == 0 && fd < 0)
        status = fail_to_spool(feed, error);
    ZSTD_freeDStream(spool.zstd);
    (void)fclose(spool.file);
    PK_TRY(status);
    const char *name = feed->name;
    int64_t modified = feed->modified;
    pk_feed_close(feed);
    PK_TRY(pk_feed_from_fd(feed, fd, true, name, error));
    feed->modified = modified;
    feed->is_cut = spool.shortfall != NULL;
    return 0;
}
