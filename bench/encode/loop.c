/* Encodes some names over and over. Prints the seconds and the allocations that one takes, once warm. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../clock.h"
#include "encoder.h"

#define MEASURED_SECONDS 0.05
#define INTERPOSE __attribute__((visibility("default")))

/* glibc's own allocator, under the names that stay when a program replaces malloc. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static unsigned long allocations;

INTERPOSE void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

INTERPOSE void *calloc(size_t nmemb, size_t size)
{
    allocations++;
    return __libc_calloc(nmemb, size);
}

INTERPOSE void *realloc(void *ptr, size_t size)
{
    allocations++;
    return __libc_realloc(ptr, size);
}

static void encode_all(char **names)
{
    for (; *names; names++)
        if (!encoder_encode(*names))
            errx(1, "cannot encode %s", *names);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "arguments: SNAPSHOT CATALOG NAME...");
    encoder_open(argv[1], argv[2]);
    encode_all(argv + 3);

    allocations = 0;
    double encoded = 0, elapsed, start = bench_now();
    do {
        encode_all(argv + 3);
        encoded += argc - 3;
        elapsed = bench_now() - start;
    } while (elapsed < MEASURED_SECONDS);
    printf("%.12f %g\n", elapsed / encoded, (double)allocations / encoded);
    return 0;
}
