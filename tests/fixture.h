/* Scratch folders, files, snapshots and catalogs for cmocka tests. Each call fails the test if it cannot
 * work. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pmukit.h>

/* A cmocka setup and teardown that run a test inside an empty folder of its own. */
int fixture_enter(void **state);
int fixture_leave(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)

/* Writes a file, and makes its folders. */
void fixture_write(const char *path, const char *text);

/* Writes a PMU's files into the snapshot "m", from "type=4 format/event=config:0-7". */
void fixture_pmu(const char *name, const char *files);

/*
 * Writes a catalog from lines of words:
 *   cpu ARCH NAME PATTERN   or   common   or   system ARCH   starts a table
 *   event PMU NAME TERMS [COMPAT]                            where a PMU of - is every core PMU
 *   metric NAME EXPRESSION
 */
void fixture_catalog(const char *path, const char *lines);

/* Opens the snapshot "m", or a model if `cpu` is not NULL. The teardown closes it. */
struct pmu_machine *fixture_machine(const char *cpu, const char *catalog);

#define assert_contains(text, part)                          \
    do {                                                     \
        if (!strstr((text), (part)))                         \
            fail_msg("\"%s\" lacks \"%s\"", (text), (part)); \
    } while (0)

#endif
