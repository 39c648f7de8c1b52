/* perf's event syntax, read one event at a time and without a machine. */
#ifndef PK_EVENT_SYNTAX_H
#define PK_EVENT_SYNTAX_H

#include "base/text.h"

enum {
    PK_MAX_TYPED_TERMS = 48
};

struct pk_scanner {
    const char *spec, *at;
    struct pmu_error *error;
};

/* A span's text is NULL where the part was not typed. */
struct pk_typed_term {
    struct pk_span whole, name, value;
};

/* NAME[:SECOND][/TERMS/][:MODIFIERS], or mem:ADDRESS[/LENGTH][:ACCESS][/TERMS/][:MODIFIERS] */
struct pk_typed_event {
    struct pk_span whole, name, modifiers;
    struct pk_span second; /* modifiers, or a tracepoint's name: only the machine can tell */
    bool is_breakpoint, has_terms;
    struct pk_span address, length, access;
    size_t term_count;
    struct pk_typed_term terms[PK_MAX_TYPED_TERMS];
};

/* Sets the error, pointing at `place` in the spec, and yields the status. */
#define pk_fail_at(scanner, place, status, ...) \
    (pk_error_set((scanner)->error, (status), __VA_ARGS__), pk_point_at((scanner), (place)), (status))

static inline void pk_point_at(const struct pk_scanner *scanner, struct pk_span place)
{
    pk_error_place(scanner->error, (size_t)(place.text - scanner->spec), place.length);
}

/* Takes the character, and the spaces before it, if it comes next. */
bool pk_scan_character(struct pk_scanner *scanner, char wanted);

/* Takes "{" or "NAME{" if it comes next. */
bool pk_scan_group_start(struct pk_scanner *scanner, struct pk_span *name);

/* Takes what may follow an event or a group: letters, with or without colons. */
struct pk_span pk_scan_modifiers(struct pk_scanner *scanner);

int pk_scan_event(struct pk_scanner *scanner, struct pk_typed_event *event);

/* Fails on whatever comes next, where `expected` should have. */
int pk_scan_unexpected(const struct pk_scanner *scanner, const char *expected);

/* Reads a typed number, decimal or 0x hex. */
int pk_typed_number(const struct pk_scanner *scanner, struct pk_span text, uint64_t *value);

/* Whether the name is rNNN or r0xNNN. */
bool pk_is_raw_code(struct pk_span name, uint64_t *code);

#endif
