/* Saved counts. Lines become records, records become rows, and the rows are then arranged as samples. */
#ifndef PK_IMPORT_SAVED_H
#define PK_IMPORT_SAVED_H

#include "base/index.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <pmukit/saved.h>

/* In place of a value. */
#define PK_NOT_COUNTED (-1.0)
#define PK_NOT_SUPPORTED (-2.0)

/* One count as a line has it. Spans that it lacks are empty. */
struct pk_record {
    bool is_interval;
    double time, value;
    double runtime, percent; /* 0 and 100 if the line does not say */
    double group;            /* as pmu stat numbers them; 0 if the line does not say */
    unsigned counters;
    const char *place_kind;
    struct pk_span place, cgroup, event, unit;
};

struct pk_saved_row {
    double value;
    float runtime, running;
    uint32_t event, place, counters, group;
    uint32_t column;
};

struct pk_saved_place {
    const char *kind, *name, *cgroup;
};

/* An interval or a whole run. Its rows are together, and in the end so are those of each place. */
struct pk_moment {
    size_t first_row;
    double time;
    bool is_interval, starts_run;
};

/* The first, second… count of an event in a sample. */
struct pk_column {
    uint32_t event, group;
    bool is_repeat;
};

struct pmu_saved {
    struct pmu_saved_info info;
    const char *name;
    struct pk_arena arena;
    PK_VECTOR(struct pmu_counted_event) events;
    PK_VECTOR(struct pk_saved_place) places;
    PK_VECTOR(struct pk_saved_row) rows;
    PK_VECTOR(struct pk_moment) moments;
    PK_VECTOR(struct pk_column) columns;
};

static inline size_t pk_moment_end(const struct pmu_saved *saved, size_t moment)
{
    return moment + 1 < saved->moments.count ? saved->moments.items[moment + 1].first_row : saved->rows.count;
}

/* What a reader makes of a line, unless it fails. */
enum pk_line_kind {
    PK_LINE_COUNT = 1, /* the record is complete */
    PK_LINE_OWN,       /* part of the format, but no count: a metric, or part of a record */
    PK_LINE_FOREIGN,
};

/* ---- numbers.c ---- */

/* A number with no sign, with either decimal mark. Digits may be grouped. NaN if the span is no number. */
double pk_saved_number(struct pk_span text);

/* The same, or a stand-in for <not counted> or <not supported>. */
double pk_saved_value(struct pk_span text);

/* Sets the value of a record that has its event and unit. */
int pk_set_value(struct pk_record *record, struct pk_span text, struct pmu_error *error);

/* ---- csv.c ---- */

/* Zero it to start. */
struct pk_csv_reader {
    char separator[9]; /* known from the first whole row on */
    struct pk_arena unquoted;
};

/* The record is valid as long as the line is, and until the next call. */
int pk_read_csv_line(struct pk_csv_reader *reader, struct pk_span line, struct pk_record *record,
                     struct pmu_error *error);

/* ---- json.c ---- */

/* Zero it to start. */
struct pk_json_reader {
    bool is_open;
    struct pk_record record;
    struct pk_span value;
    struct pk_arena texts;
};

/* Reads up to the end of an object or of the line, and takes that off `line`. */
int pk_read_json(struct pk_json_reader *reader, struct pk_span *line, struct pk_record *record,
                 struct pmu_error *error);

/* ---- arrange.c ---- */

/* Once all rows are read: joins runs, orders the rows, and finds the columns and their groups. */
int pk_arrange_rows(struct pmu_saved *saved, struct pmu_error *error);

#endif
