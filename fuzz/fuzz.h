/* What the fuzz targets share. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <pmukit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_REQUIRE(condition)                                                 \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                            \
        }                                                                       \
    } while (0)

/* ---- Results (results.c) ---- */

/* For every call to fill. */
extern struct pmu_error fuzz_error;

/* Whether the call worked. A failure must have left a sound message in fuzz_error. */
bool fuzz_ok(int status);

/* These read a result whole, so that the sanitizers see it. */
void fuzz_see(const char *text);
void fuzz_see_number(uint64_t number);
void fuzz_see_events(const struct pmu_events *events);

/* The input as a string on the heap. */
char *fuzz_string(const uint8_t *data, size_t size);

/* ---- Machines (machines.c) ---- */

/* Opens a machine without the installed catalogs. NULL on failure. */
struct pmu_machine *fuzz_open(struct pmu_machine_options options);

/* Opens a CPU of a sound catalog. */
struct pmu_machine *fuzz_open_model(const char *cpu, const void *catalog, size_t size);

/* The catalog of seeds/catalog_source/. */
extern const unsigned char fuzz_catalog[];
extern const size_t fuzz_catalog_size;

/* Compiles the named metrics, and evaluates them on made-up counts. */
void fuzz_use_metrics(struct pmu_machine *machine, const char *names);

/* Asks a machine for all that it has. */
void fuzz_use_machine(struct pmu_machine *machine);

/* The same for the first few CPUs of a catalog. Returns whether the catalog opened. */
bool fuzz_use_catalog(const void *bytes, size_t size);

/* ---- Files (files.c), in a folder of this process's own that becomes its working folder ---- */

void fuzz_write(const char *path, const void *data, size_t size);

/* Writes a file below `folder` for each "@PATH" line, from the lines that follow it. */
void fuzz_write_tree(const char *folder, const uint8_t *data, size_t size);

void fuzz_remove_files(void);

/* ---- Importing (compile.c) ---- */

/* Compiles and checks a source, and uses the catalog. `cpu_id` may be NULL. */
void fuzz_compile(const char *source, const char *cpu_id);

/* ---- Recordings (recording.c) ---- */

void fuzz_read_recording(const uint8_t *data, size_t size, bool raw_spe);

#endif
