#include "../fixture.h"

#include "base/file.h"
#include "catalog/catalog.h"

#include <stdlib.h>

static const char mapfile[] = "cpu x86 late GenuineIntel-6-55-[5-9A-F]\n"
                              "cpu x86 early GenuineIntel-6-55\n"
                              "cpu x86 mixed GenuineIntel-6-(3C-1|3D-2)\n"
                              "cpu x86 small AuthenticAMD-23-([12][0-9A-F]|[0-9A-F])\n"
                              "cpu x86 large AuthenticAMD-23-[[:xdigit:]]+\n"
                              "cpu x86 others HygonGenuine-.*\n"
                              "cpu arm64 revised 0x00000000411fd0c1\n"
                              "cpu arm64 first 0x00000000410fd0c0\n"
                              "cpu powerpc power 0x004[bcd][[:xdigit:]]{4}\n"
                              "cpu s390 z ^IBM.856[12].*3\\.6.[[:xdigit:]]+$\n"
                              "cpu riscv bullet 0x489-0x8000000000000007-0x[[:xdigit:]]+\n"
                              "event - a.b event=1\n";

static const struct pk_file_row *row_for(const struct pk_catalog *catalog, const char *id)
{
    struct pk_cpu_id parsed = pk_cpu_id_parse(id);
    return pk_catalog_next_match(catalog, &parsed, &(uint32_t){0});
}

static const char *table_for(const struct pk_catalog *catalog, const char *id)
{
    const struct pk_file_row *row = row_for(catalog, id);
    struct pk_table table = {.name = "none"};
    if (row)
        assert_int_equal(pk_catalog_table(catalog, pk_get(row->table), &table, NULL), 0);
    return table.name;
}

static void the_first_matching_row_wins(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"GenuineIntel-6-55-7", "late"},
        {"GenuineIntel-6-55-4", "early"},
        {"genuineintel-6-55", "early"},
        {"GenuineIntel-6-5-5", "none"},
        {"GenuineIntel-6-3C-1", "mixed"},
        {"GenuineIntel-6-3C-2", "none"},
        {"AuthenticAMD-23-1-2", "small"},
        {"AuthenticAMD-23-31-0", "large"},
        {"AuthenticAMD-2-31-0", "none"},
        {"HygonGenuine-24-1-1", "others"},
        {"0x00000000413fd0c1", "revised"},
        {"0x00000000411fd0c0", "first"},
        {"0x00000000410fd0d0", "none"},
        {"0x004d0200", "power"},
        {"0x004e0200", "none"},
        {"IBM,8561,703,T01,3.6,002f", "z"},
        {"IBM,8561,703,T01,3.5,002f", "none"},
        {"0x489-0x8000000000000007-0x4210427", "bullet"},
        {"", "none"},
    };
    fixture_catalog("c", mapfile);
    struct pk_catalog catalog;
    assert_int_equal(pk_catalog_map(&catalog, "c", PMU_LAYER_ADDED, NULL), 0);
    for (size_t i = 0; i < PK_COUNT(cases); i++)
        assert_string_equal(table_for(&catalog, cases[i][0]), cases[i][1]);
    pk_catalog_close(&catalog);
}

static void each_rows_example_leads_back_to_it(void **state)
{
    (void)state;
    fixture_catalog("c", mapfile);
    struct pk_catalog catalog;
    assert_int_equal(pk_catalog_map(&catalog, "c", PMU_LAYER_ADDED, NULL), 0);
    const struct pk_file_row *rows = catalog.sections[PK_SECTION_ROWS].items;
    for (uint32_t i = 0; i < pk_catalog_count(&catalog, PK_SECTION_ROWS); i++)
        assert_ptr_equal(row_for(&catalog, pk_catalog_string(&catalog, rows[i].example)), &rows[i]);
    pk_catalog_close(&catalog);
}

static int read_everything(const struct pmu_entry *entry, struct pmu_device *device, void *total)
{
    (void)device;
    for (int which = 0; which < PK_TEXT_FIELDS; which++)
        if (pmu_entry_text(entry, (enum pmu_text)which))
            *(size_t *)total += strlen(pmu_entry_text(entry, (enum pmu_text)which));
    *(size_t *)total += pmu_entry_format_terms(entry, NULL, 0);
    return 0;
}

/* The sanitizers catch a stray read, since the bytes are on the heap. */
static void no_damaged_byte_leads_outside_the_file(void **state)
{
    (void)state;
    fixture_catalog(
        "c", "cpu x86 one GenuineIntel-6-55\nevent - a.b event=1\nevent uncore_x c event=2\nmetric m a.b\n");
    char *bytes;
    size_t size, refused = 0, total = 0;
    assert_int_equal(pk_read_file(AT_FDCWD, "c", 1 << 20, &bytes, &size, NULL), 0);
    for (size_t at = 0; at < size * 2; at++) {
        char flip = at % 2 ? (char)0x80 : 3;
        bytes[at / 2] ^= flip;
        struct pmu_machine_options options = {sizeof options, .cpu = "GenuineIntel-6-55", .catalog = "none",
                                              .embedded = bytes, .embedded_size = size};
        struct pmu_machine *machine;
        refused += pmu_machine_open(&options, &machine, NULL) != 0 ||
                   pmu_machine_each_event(machine, read_everything, &total, NULL) != 0 ||
                   pmu_machine_each_metric(machine, read_everything, &total, NULL) != 0;
        pmu_machine_close(machine);
        bytes[at / 2] ^= flip;
    }
    assert_in_range(refused, sizeof(struct pk_file_header), size * 2 - 1);
    free(bytes);
}

static void other_files_are_refused_by_name(void **state)
{
    (void)state;
    struct pk_catalog catalog;
    struct pmu_error error;
    fixture_write("events.json", "[]");
    assert_int_equal(pk_catalog_map(&catalog, "events.json", PMU_LAYER_ADDED, &error), PMU_ERR_FORMAT);
    assert_string_equal(error.message, "events.json: not a pmukit catalog");

    fixture_catalog("c", mapfile);
    char *bytes;
    size_t size;
    assert_int_equal(pk_read_file(AT_FDCWD, "c", 1 << 20, &bytes, &size, NULL), 0);
    assert_int_equal(pk_catalog_use(&catalog, bytes, size - 1, "c", PMU_LAYER_ADDED, &error), PMU_ERR_FORMAT);
    assert_contains(error.message, "cut short");
    bytes[offsetof(struct pk_file_header, version)]++;
    assert_int_equal(pk_catalog_use(&catalog, bytes, size, "c", PMU_LAYER_ADDED, &error), PMU_ERR_FORMAT);
    assert_contains(error.message, "newer pmukit");
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_first_matching_row_wins),
        FIXTURE_TEST(each_rows_example_leads_back_to_it),
        FIXTURE_TEST(no_damaged_byte_leads_outside_the_file),
        FIXTURE_TEST(other_files_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
