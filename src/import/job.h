/*
 * One run of the compiler. Each format first plans its sources as tables, rows and files. The files are then
 * read on all cores, and what they hold goes to the catalog writer in the plan's order.
 */
#ifndef PK_IMPORT_JOB_H
#define PK_IMPORT_JOB_H

#include "base/index.h"
#include "base/memory.h"
#include "base/text.h"
#include "catalog/builder.h"

#include <pmukit/import.h>
#include <stdio.h>

/* An event or metric as one file has it. */
struct pk_item {
    const char *text[PK_TEXT_FIELDS];
    const char *reference; /* the standard entry that gives whatever this one lacks */
    const struct pmu_term *terms;
    unsigned term_count, flags, line;
    bool is_duplicate;
};

struct pk_fact {
    const char *pmu, *key, *value;
};

struct pk_input;
typedef int pk_reader(struct pk_input *input, struct pmu_error *error);

/* A file. Its reader touches nothing else, so any thread may run it. */
struct pk_input {
    const char *path;
    pk_reader *read;
    size_t table;
    const char *topic, *pmu; /* for entries that don't say */
    unsigned flags;          /* for every event */
    bool check;
    char *bytes; /* from pk_input_load, or the caller's malloc; terminated */
    size_t size;

    struct pk_arena arena;
    PK_VECTOR(struct pk_item) items;
    PK_VECTOR(struct pk_fact) facts;
    PK_VECTOR(struct pmu_finding) findings;
    bool is_read;
};

struct pk_job_table {
    const char *name, *architecture;
    enum pk_table_kind kind;
    uint32_t set;
    bool is_standard; /* has no rows: other tables of its source and architecture refer to its entries */
    bool is_left_out; /* its files are not read, and it is stored only if a row still leads to it */
};

struct pk_job_row {
    const char *pattern;
    size_t table;
    const char *file; /* where it was written */
    unsigned line;
};

/* What a catalog calls an architecture's table of standard entries. */
#define PK_STANDARD_TABLE "standard"

struct pk_job;

/* Finds a standard entry outside the sources. Sets `*found` to NULL if there is none. */
typedef int pk_resolver(struct pk_job *job, const struct pk_input *input, const char *name,
                        const struct pk_item **found, struct pmu_error *error);

struct pk_job {
    struct pmu_compile_options options;
    pk_resolver *resolve; /* may be NULL */
    uint32_t set;         /* of the source being planned */
    struct pk_arena arena;
    PK_VECTOR(struct pk_job_table) tables;
    PK_VECTOR(struct pk_job_row) rows;
    PK_VECTOR(struct pk_input) inputs;
    struct pmu_compiled result; /* owns its bytes */
};

void pk_job_free(struct pk_job *job);

/* These keep the strings that they are given. A file goes to the table that was added last. */
int pk_job_add_table(struct pk_job *job, const char *name, const char *architecture, enum pk_table_kind kind,
                     struct pmu_error *error);
int pk_job_add_input(struct pk_job *job, struct pk_input input, struct pmu_error *error);
int pk_job_add_row(struct pk_job *job, struct pk_job_row row, struct pmu_error *error);

/* Passes a finding to the caller. Faults are passed only when checking. */
void pk_job_report(struct pk_job *job, enum pmu_finding_kind kind, const char *file, unsigned line,
                   const char *format, ...) PK_PRINTF(5, 6);

/* Reads the files and makes `result`. When checking, their items stay in `inputs`. */
int pk_job_run(struct pk_job *job, struct pmu_error *error);

/* Loads `bytes` unless they are there, and gets them less any byte order mark. */
int pk_input_load(struct pk_input *input, struct pk_span *text, struct pmu_error *error);

/* Runs the reader and frees `bytes`. */
int pk_input_read(struct pk_input *input, struct pmu_error *error);

/* Copies the item, but not its strings. */
int pk_input_add(struct pk_input *input, const struct pk_item *item, struct pmu_error *error);

/* Keeps a finding until the file's turn comes. */
int pk_input_report(struct pk_input *input, enum pmu_finding_kind kind, unsigned line,
                    struct pmu_error *error, const char *format, ...) PK_PRINTF(5, 6);

/* Frees what was read. */
void pk_input_clear(struct pk_input *input);

#endif
