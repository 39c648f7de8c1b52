/* A loop of known length: two instructions a turn on x86, Arm and POWER. */
#ifndef TESTS_WORKLOADS_LOOP_H
#define TESTS_WORKLOADS_LOOP_H

static inline void run_instructions(unsigned long count)
{
    unsigned long turns = count / 2;

    if (!turns)
        return;
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__) || defined(__arm__)
    __asm__ volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
#elif defined(__powerpc__)
    __asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(turns) : : "cr0", "xer");
#else
    while (turns--)
        __asm__ volatile("");
#endif
}

#endif
