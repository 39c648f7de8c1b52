/*
 * Makes `pmu` count on a snapshot, with a script in place of the kernel. The linker's --wrap puts it in.
 *
 * $SNAPSHOT is the machine. Each open is logged to $OPEN_LOG as "TYPE CONFIG CPU TASK|CPUS LEADER|MEMBER".
 * $SCRIPT has a rule a line, and the first that matches an event applies; -1 matches any config or CPU,
 * and a CPU of -2 an event that has none. Without a rule an event does not exist, but the dummy event is
 * idle.
 *
 *   TYPE CONFIG CPU counts VALUE ENABLED RUNNING     each read adds this much
 *   TYPE CONFIG CPU level VALUE                      each read gives this
 *   TYPE CONFIG CPU fails ERRNO
 *   TYPE CONFIG CPU fits N                           a larger group fails; later rules apply too
 *   TYPE CONFIG CPU evicted                          pinned, with no room
 */
#include <errno.h>
#include <fcntl.h>
#include <pmukit.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_FDS = 1024,
    SYSCALL_ARGUMENTS = 5
};

struct event {
    bool is_open, is_level, is_evicted, reads_group;
    int leader;
    uint64_t numbers[3];
    uint64_t reads;
};

static struct event events[MOST_FDS];

static bool is_ours(int fd)
{
    return fd >= 0 && fd < MOST_FDS && events[fd].is_open;
}

static uint64_t group_size(int leader)
{
    uint64_t size = 0;

    for (int fd = 0; fd < MOST_FDS; fd++)
        size += is_ours(fd) && events[fd].leader == leader;
    return size;
}

/* Returns errno. */
static int follow_script(const struct perf_event_attr *attr, int cpu, int group_fd, struct event *event)
{
    for (char *rule = getenv("SCRIPT"); rule && *rule; rule = strchr(rule + 1, '\n')) {
        long long type = strtoll(rule, &rule, 0), config = strtoll(rule, &rule, 0),
                  where = strtoll(rule, &rule, 0);
        const char *verb = rule + 1;
        char *number = rule + 1 + strcspn(verb, " \n");

        if (type != attr->type || (config != -1 && (uint64_t)config != attr->config) ||
            (where != -1 && where != (cpu < 0 ? -2 : cpu)))
            continue;
        for (size_t i = 0; i < 3; i++)
            event->numbers[i] = *number == ' ' ? strtoull(number, &number, 0) : 1;
        if (strncmp(verb, "fits", strlen("fits")) == 0) {
            if (group_fd >= 0 && group_size(group_fd) >= event->numbers[0])
                return EINVAL;
            continue;
        }
        event->is_level = strncmp(verb, "level", strlen("level")) == 0;
        event->is_evicted = strncmp(verb, "evicted", strlen("evicted")) == 0;
        return strncmp(verb, "fails", strlen("fails")) == 0 ? (int)event->numbers[0] : 0;
    }
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY ? 0 : ENOENT;
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags)
{
    struct event event = {.is_open = true, .reads_group = attr->read_format & PERF_FORMAT_GROUP};

    errno = flags == ~0UL ? EINVAL : follow_script(attr, cpu, group_fd, &event);
    if (errno)
        return -1;

    FILE *log = fopen(getenv("OPEN_LOG"), "a");
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (!log || fd < 0 || fd >= MOST_FDS)
        abort();
    fprintf(log, "%u %#llx %d %s %s\n", attr->type, (unsigned long long)attr->config, cpu,
            pid == -1 ? "cpus" : "task", group_fd < 0 ? "leader" : "member");
    fclose(log);
    event.leader = group_fd < 0 ? fd : group_fd;
    events[fd] = event;
    return fd;
}

static ssize_t read_event(int leader, uint64_t *words)
{
    struct event *first = &events[leader];
    uint64_t reads = ++first->reads;
    size_t count = 3;

    if (first->is_evicted)
        return 0;
    words[0] = first->reads_group ? group_size(leader) : first->numbers[0] * (first->is_level ? 1 : reads);
    words[1] = first->numbers[1] * reads;
    words[2] = first->numbers[2] * reads;
    for (int fd = leader; first->reads_group && fd < MOST_FDS; fd++)
        if (is_ours(fd) && events[fd].leader == leader)
            words[count++] = events[fd].numbers[0] * (events[fd].is_level ? 1 : reads);
    return (ssize_t)(count * sizeof *words);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(long, syscall, long number, ...)
{
    va_list list;
    void *first;
    long rest[SYSCALL_ARGUMENTS - 1];

    va_start(list, number);
    first = va_arg(list, void *);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS - 1; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open)
        return open_event(first, (pid_t)rest[0], (int)rest[1], (int)rest[2], (unsigned long)rest[3]);
    return __real_syscall(number, first, rest[0], rest[1], rest[2], rest[3]);
}

WRAP(ssize_t, read, int fd, void *buffer, size_t size)
{
    return is_ours(fd) ? read_event(fd, buffer) : __real_read(fd, buffer, size);
}

WRAP(int, ioctl, int fd, unsigned long request, ...)
{
    va_list list;

    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    return is_ours(fd) ? 0 : __real_ioctl(fd, request, argument);
}

WRAP(int, close, int fd)
{
    if (is_ours(fd))
        events[fd].is_open = false;
    return __real_close(fd);
}

WRAP(int, pmu_machine_open, const struct pmu_machine_options *options, struct pmu_machine **machine,
     struct pmu_error *error)
{
    struct pmu_machine_options scripted = *options;

    scripted.snapshot = getenv("SNAPSHOT");
    scripted.catalog = "none";
    scripted.catalog_folder = scripted.vendor_catalog = NULL;
    return __real_pmu_machine_open(&scripted, machine, error);
}

WRAP(enum pmu_machine_kind, pmu_machine_kind, const struct pmu_machine *machine)
{
    (void)machine;
    return PMU_MACHINE_LIVE;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
