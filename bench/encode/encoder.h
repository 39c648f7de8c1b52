/* The little that the encoding benchmarks ask of a library. Each program links one implementation. */
#ifndef BENCH_ENCODER_H
#define BENCH_ENCODER_H

#include <stdbool.h>

/* Exits on failure. */
void encoder_open(const char *snapshot, const char *catalog);

/* Turns a name into a perf_event_attr, and says whether that worked. */
bool encoder_encode(const char *name);

#endif
