/* perf's --control protocol: a command a line, each answered on a second descriptor. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct stat_control {
    int commands, answers;
    char line[64];
    size_t length;
};

/* Each returns a descriptor of our own, or -1 after saying why. */
static int take_descriptor(const char *number)
{
    char *end;
    long given = strtol(number, &end, 10);
    int fd =
        end > number && !*end && given >= 0 && given <= INT_MAX ? fcntl((int)given, F_DUPFD_CLOEXEC, 0) : -1;

    if (fd < 0)
        cli_fail("--control: '%s' is not an open descriptor", number);
    return fd;
}

static int open_fifo(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode)) {
        cli_fail("--control: %s is not a FIFO; make one with mkfifo", path);
        return -1;
    }

    /* For both reading and writing, so that the other side may come and go. */
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        cli_fail("--control: cannot open %s: %m", path);
    return fd;
}

int stat_open_control(const char *spec, struct stat_control **control)
{
    bool is_fifo = strncmp(spec, "fifo:", strlen("fifo:")) == 0;

    if (!is_fifo && strncmp(spec, "fd:", strlen("fd:")) != 0)
        return cli_usage_error("stat", "--control takes fd:CTL[,ACK] or fifo:CTL[,ACK], not '%s'", spec);

    int (*open_end)(const char *) = is_fifo ? open_fifo : take_descriptor;
    char *second = cli_allocated(strdup(strchr(spec, ':') + 1)), *first = strsep(&second, ",");
    bool has_answers = second && *second;
    struct stat_control *opened = *control = cli_allocated(calloc(1, sizeof **control));

    opened->commands = open_end(first);
    opened->answers = has_answers ? open_end(second) : -1;
    free(first);
    return opened->commands < 0 || (has_answers && opened->answers < 0) ? CLI_FAILURE : 0;
}

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void stat_close_control(struct stat_control *control)
{
    if (!control)
        return;
    close_end(&control->commands);
    close_end(&control->answers);
    free(control);
}

int stat_control_fd(const struct stat_control *control)
{
    return control ? control->commands : -1;
}

static enum stat_command find_command(const char *line)
{
    static const char *const names[] = {
        [STAT_ENABLE] = "enable", [STAT_DISABLE] = "disable", [STAT_STOP] = "stop", [STAT_PING] = "ping"};

    for (enum stat_command command = STAT_ENABLE; command <= STAT_PING; command++)
        if (strcasecmp(line, names[command]) == 0)
            return command;
    return STAT_NO_COMMAND;
}

static bool has_input(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* A byte at a time, as the descriptor may block and is not ours to change. */
enum stat_command stat_next_command(struct stat_control *control)
{
    bool is_whole = false;

    for (size_t taken = 0; !is_whole && taken < sizeof control->line && has_input(control->commands);
         taken++) {
        char byte = '\0';
        ssize_t length = read(control->commands, &byte, 1);

        if (length == 0 || (length < 0 && errno != EAGAIN))
            close_end(&control->commands);
        is_whole = byte == '\0' || byte == '\n';
        if (!is_whole && !strchr(" \t\r", byte) && control->length < sizeof control->line - 1)
            control->line[control->length++] = byte;
    }
    control->line[control->length] = '\0';

    enum stat_command command = find_command(control->line); /* some senders leave the newline out */
    if (command == STAT_NO_COMMAND && is_whole && control->length) {
        cli_note("--control: '%s' is not one of enable, disable, stop and ping", control->line);
        command = STAT_PING; /* its sender may be waiting for the answer */
    }
    if (command != STAT_NO_COMMAND)
        control->length = 0;
    return command;
}

void stat_acknowledge(const struct stat_control *control)
{
    static const char answer[] = "ack\n"; /* perf sends the terminator too, and its clients read five bytes */

    if (control->answers >= 0 && write(control->answers, answer, sizeof answer) < 0)
        cli_note("--control: cannot answer: %m");
}
