/*
 * Runs a command with less privilege: confine HOW COMMAND...
 *
 *   user                  as the user nobody
 *   perfmon               as nobody, with CAP_PERFMON
 *   eperm, enosys, kill   under a seccomp filter that answers perf_event_open so
 */
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    EXIT_SKIP = 77
};

static int become_nobody(void)
{
    return setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY);
}

static int become_nobody_with_perfmon(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    const __u32 bit = CAP_TO_MASK(CAP_PERFMON);

    sets[CAP_TO_INDEX(CAP_PERFMON)] = (struct __user_cap_data_struct){bit, bit, bit};
    return prctl(PR_SET_KEEPCAPS, 1) || become_nobody() || syscall(SYS_capset, &header, sets) ||
           prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0);
}

static int filter(unsigned action)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof(steps) / sizeof(steps[0]), steps};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int confine(const char *how)
{
    if (!strcmp(how, "user"))
        return become_nobody();
    if (!strcmp(how, "perfmon"))
        return become_nobody_with_perfmon();
    if (!strcmp(how, "kill"))
        return filter(SECCOMP_RET_KILL_PROCESS);
    return filter(SECCOMP_RET_ERRNO | (strcmp(how, "enosys") ? EPERM : ENOSYS));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (confine(argv[1]) == 0)
        execvp(argv[2], argv + 2);
    perror("confine");
    return EXIT_SKIP;
}
