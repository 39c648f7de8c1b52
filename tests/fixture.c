#include "fixture.h"

#include "catalog/builder.h"
#include "catalog/terms.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];
static struct pmu_machine *machines[64];
static size_t machine_count;

int fixture_enter(void **state)
{
    (void)state;
    const char *base = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/pmukit-test-XXXXXX", base ? base : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int fixture_leave(void **state)
{
    (void)state;
    while (machine_count)
        pmu_machine_close(machines[--machine_count]);
    return chdir("/") || nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static FILE *create(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0777);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    return file;
}

void fixture_write(const char *path, const char *text)
{
    FILE *file = create(path);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void fixture_pmu(const char *name, const char *files)
{
    char *copy = strdup(files), *rest = copy, path[PATH_MAX], text[256];
    for (char *file; (file = strsep(&rest, " "));) {
        snprintf(path, sizeof path, "m/sys/bus/event_source/devices/%s/%s", name, strsep(&file, "="));
        snprintf(text, sizeof text, "%s\n", file);
        fixture_write(path, text);
    }
    free(copy);
}

static void add_line(struct pk_builder *builder, char *line, uint32_t *table, struct pk_arena *arena)
{
    const char *words[5];
    for (size_t i = 0; i < PK_COUNT(words); i++)
        words[i] = strsep(&line, " ");
    struct pk_draft draft = {0};
    if (strcmp(words[0], "cpu") == 0) {
        assert_int_equal(pk_builder_add_table(builder, words[2], words[1], PK_TABLE_CPU, table, NULL), 0);
        assert_int_equal(pk_builder_add_row(builder, 0, words[3], *table, NULL), 0);
    } else if (strcmp(words[0], "common") == 0) {
        assert_int_equal(pk_builder_add_table(builder, "common", "common", PK_TABLE_COMMON, table, NULL), 0);
    } else if (strcmp(words[0], "system") == 0) {
        assert_int_equal(pk_builder_add_table(builder, "sys", words[1], PK_TABLE_SYSTEM, table, NULL), 0);
    } else if (strcmp(words[0], "metric") == 0) {
        draft.text[PMU_TEXT_NAME] = words[1];
        draft.text[PMU_TEXT_EXPRESSION] = words[2];
        draft.flags = PMU_ENTRY_METRIC;
        assert_int_equal(pk_builder_add_entry(builder, *table, &draft, NULL), 0);
    } else {
        assert_string_equal(words[0], "event");
        draft.text[PMU_TEXT_PMU] = strcmp(words[1], "-") == 0 ? NULL : words[1];
        draft.text[PMU_TEXT_NAME] = words[2];
        draft.text[PMU_TEXT_COMPAT] = words[4];
        assert_int_equal(pk_parse_terms(words[3], arena, draft.terms, &draft.term_count, NULL), 0);
        assert_int_equal(pk_builder_add_entry(builder, *table, &draft, NULL), 0);
    }
}

void fixture_catalog(const char *path, const char *lines)
{
    struct pk_builder *builder = pk_builder_new();
    struct pk_arena arena = {0};
    char *rest = pk_arena_strdup(&arena, lines);
    uint32_t table = 0;
    for (char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            add_line(builder, line, &table, &arena);
    void *bytes;
    size_t size;
    assert_int_equal(pk_builder_finish(builder, &bytes, &size, NULL), 0);
    FILE *file = create(path);
    fwrite(bytes, 1, size, file);
    assert_int_equal(fclose(file), 0);
    free(bytes);
    pk_arena_free(&arena);
    pk_builder_free(builder);
}

struct pmu_machine *fixture_machine(const char *cpu, const char *catalog)
{
    struct pmu_machine_options options = {
        .size = sizeof options, .snapshot = cpu ? NULL : "m", .cpu = cpu, .catalog = catalog};
    struct pmu_error error;
    assert_true(machine_count < PK_COUNT(machines));
    if (pmu_machine_open(&options, &machines[machine_count], &error) != 0)
        fail_msg("%s", error.message);
    return machines[machine_count++];
}
