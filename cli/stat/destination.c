/* Where the counts go: standard error, a descriptor or a file. */
#include "stat.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *name_of(const struct stat_destination *destination)
{
    return destination->options->output ? destination->options->output : "the counts";
}

static bool is_special_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

int stat_open_destination(struct stat_destination *destination, const struct stat_options *options)
{
    struct pmu_output *trial;
    struct pmu_error error;
    int fd;

    *destination = (struct stat_destination){.options = options};
    if (!options->output) {
        fd = fcntl(options->log_fd ? options->log_fd : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (options->append || is_special_file(options->output)) {
        fd = open(options->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    } else {
        /* Only a trial: the command must not find a draft of ours among its files. */
        if (pmu_output_open(options->output, 0666, &trial, &error) != 0)
            return cli_report(&error, NULL);
        fd = fcntl(fileno(pmu_output_stream(trial)), F_DUPFD_CLOEXEC, 0);
        pmu_output_abandon(trial);
        destination->awaits_file = true;
    }
    /* A buffered stream of our own: a report is one write, and outlives the file's being put in place. */
    destination->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (destination->stream) {
        destination->is_terminal = isatty(fd);
        setvbuf(destination->stream, NULL, _IOFBF, 0);
        return 0;
    }

    int status = cli_fail("cannot write %s: %m", name_of(destination));
    if (fd >= 0)
        close(fd);
    return status;
}

/* If the file can no longer be made, the counts go to standard error rather than nowhere. */
static void start_file(struct stat_destination *destination)
{
    struct pmu_error error;

    destination->awaits_file = false;
    if (pmu_output_open(destination->options->output, 0666, &destination->file, &error) != 0)
        destination->failure = cli_report(&error, NULL);
    if (dup3(destination->file ? fileno(pmu_output_stream(destination->file)) : STDERR_FILENO,
             fileno(destination->stream), O_CLOEXEC) < 0)
        destination->failure = cli_fail("cannot write %s: %m", name_of(destination));
}

void stat_begin_report(struct stat_destination *destination)
{
    const struct stat_options *options = destination->options;
    time_t now = time(NULL);
    char date[32];

    if (destination->awaits_file)
        start_file(destination);
    if (!destination->has_written && options->output && !options->json && ctime_r(&now, date))
        fprintf(destination->stream, "# started on %s\n", date);
    destination->has_written = true;
}

/* The file takes its place once the first report is whole, so that intervals can be followed as they come. */
int stat_flush_report(struct stat_destination *destination)
{
    struct pmu_output *file = destination->file;
    struct pmu_error error;

    if (fflush(destination->stream) != 0 || ferror(destination->stream)) {
        destination->has_written = false;
        return errno == EPIPE ? CLI_FAILURE : cli_fail("cannot write %s: %m", name_of(destination));
    }
    if (destination->failure)
        return destination->failure;
    destination->file = NULL;
    return file && pmu_output_commit(file, &error) != 0 ? cli_report(&error, NULL) : 0;
}

int stat_close_destination(struct stat_destination *destination)
{
    int status = destination->has_written ? stat_flush_report(destination) : 0;

    if (fclose(destination->stream) != 0 && destination->has_written)
        status = cli_fail("cannot write %s: %m", name_of(destination));
    pmu_output_abandon(destination->file);
    return status;
}
