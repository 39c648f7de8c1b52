#include "../fixture.h"

#include "base/file.h"
#include "base/index.h"
#include "base/pattern.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void numbers_have_no_sign_octal_or_overflow(void **state)
{
    (void)state;
    uint64_t value;
    assert_int_equal(pk_parse_number(pk_span_of("060"), 0, &value), 0);
    assert_int_equal(value, 60);
    assert_int_equal(pk_parse_number(pk_span_of("0XfF"), 0, &value), 0);
    assert_int_equal(value, 255);
    assert_int_equal(pk_parse_number(pk_span_of("18446744073709551615"), 0, &value), 0);
    assert_true(value == UINT64_MAX);
    assert_int_equal(pk_parse_number(pk_span_of("18446744073709551616"), 0, &value), PMU_ERR_RANGE);
    const char *bad[] = {"", "-1", "+1", "0x", "1f", "1 ", "0x1g"};
    for (size_t i = 0; i < PK_COUNT(bad); i++)
        assert_int_equal(pk_parse_number(pk_span_of(bad[i]), 0, &value), PMU_ERR_SYNTAX);
}

static void only_letters_match_in_either_case(void **state)
{
    (void)state;
    for (int one = 1; one < 256; one++) {
        for (int other = 1; other < 256; other++) {
            char left[] = "Long.Name_?x", right[] = "lONG.nAME_?X";
            left[10] = (char)one;
            right[10] = (char)other;
            bool same = pk_lower((char)one) == pk_lower((char)other);
            assert_int_equal(pk_spans_match(pk_span_of(left), pk_span_of(right)), same);
            if (same)
                assert_int_equal(pk_hash_name(pk_span_of(left)), pk_hash_name(pk_span_of(right)));
        }
    }
}

static void cpu_lists_round_trip(void **state)
{
    (void)state;
    struct pmu_cpus cpus;
    char text[64];
    assert_int_equal(pmu_cpus_parse(&cpus, " 8191, 63-65,0,1\n", NULL), 0);
    assert_int_equal(pmu_cpus_count(&cpus), 6);
    pmu_cpus_format(&cpus, text, sizeof text);
    assert_string_equal(text, "0-1,63-65,8191");
    assert_int_equal(pmu_cpus_format(&cpus, text, 4), strlen("0-1,63-65,8191"));
    assert_int_equal(pmu_cpus_parse(&cpus, "8192", NULL), PMU_ERR_LIMIT);
    assert_int_equal(pmu_cpus_parse(&cpus, "3-1", NULL), PMU_ERR_SYNTAX);
    assert_int_equal(pmu_cpus_parse(&cpus, "1,,2", NULL), PMU_ERR_SYNTAX);
}

static void the_index_keeps_equal_hashes_apart(void **state)
{
    (void)state;
    struct pk_index index = {0};
    for (size_t i = 0; i < 1000; i++)
        assert_true(pk_index_add(&index, (uint32_t)i % 10, i));
    size_t count = 0;
    PK_FOR_EACH_MATCH(item, &index, 7) {
        assert_int_equal(item % 10, 7);
        count++;
    }
    assert_int_equal(count, 100);
    pk_index_free(&index);
}

static void costly_patterns_are_refused(void **state)
{
    (void)state;
    regex_t regex;
    const char *costly[] = {"a{1000}", "((a{60}){60}){60}", "(a*)\\1", "a*+*+"};
    for (size_t i = 0; i < PK_COUNT(costly); i++)
        assert_int_equal(pk_regex_compile(&regex, costly[i], NULL), PMU_ERR_LIMIT);
    assert_int_equal(pk_regex_compile(&regex, "(a", NULL), PMU_ERR_SYNTAX);
    bool out_of_memory = false;
    assert_true(pk_regex_matches("(434|436).*", pk_span_of("43601"), &out_of_memory));
    assert_false(pk_regex_matches("43", pk_span_of("436"), &out_of_memory));
    assert_false(out_of_memory);
}

static void assert_file_holds(const char *path, const char *expected)
{
    char text[64];
    assert_true(pk_read_small_file(AT_FDCWD, path, text, sizeof text));
    assert_string_equal(text, expected);
}

static void an_output_appears_only_when_committed(void **state)
{
    (void)state;
    struct pmu_output *output;
    fixture_write("real/out", "old");
    assert_int_equal(chmod("real/out", 0600), 0);
    assert_int_equal(symlink("real/out", "link"), 0);

    assert_int_equal(pmu_output_open("link", 0666, &output, NULL), 0);
    fputs("lost", pmu_output_stream(output));
    pmu_output_abandon(output);
    assert_int_equal(pmu_output_open("link", 0666, &output, NULL), 0);
    fputs("new", pmu_output_stream(output));
    fflush(pmu_output_stream(output));
    assert_file_holds("real/out", "old");
    assert_int_equal(pmu_output_commit(output, NULL), 0);
    assert_file_holds("real/out", "new");

    struct stat status;
    assert_int_equal(stat("real/out", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(unlink("real/out"), 0);
    assert_int_equal(rmdir("real"), 0); /* so no draft is left */
}

static void a_failed_write_is_reported(void **state)
{
    (void)state;
    struct pmu_output *output;
    struct pmu_error error;
    assert_int_equal(pmu_output_open("no/folder", 0666, &output, &error), PMU_ERR_SYSTEM);
    assert_contains(error.message, "no/folder");
    if (access("/dev/full", W_OK) != 0)
        skip();
    assert_int_equal(pmu_output_open("/dev/full", 0666, &output, &error), 0);
    fputs("text", pmu_output_stream(output));
    assert_int_equal(pmu_output_commit(output, &error), PMU_ERR_SYSTEM);
    assert_int_equal(error.system_error, ENOSPC);
}

static void options_of_other_versions_are_checked(void **state)
{
    (void)state;
    struct {
        size_t size, known, newer;
    } theirs = {sizeof theirs, 5, 0};
    size_t ours[2];
    assert_int_equal(pk_copy_options(ours, sizeof ours, &theirs, NULL), 0);
    assert_int_equal(ours[1], 5);
    theirs.newer = 1;
    assert_int_equal(pk_copy_options(ours, sizeof ours, &theirs, NULL), PMU_ERR_UNSUPPORTED);
    theirs.size = sizeof theirs.size;
    assert_int_equal(pk_copy_options(ours, sizeof ours, &theirs, NULL), 0);
    assert_int_equal(ours[1], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_no_sign_octal_or_overflow),
        cmocka_unit_test(only_letters_match_in_either_case),
        cmocka_unit_test(cpu_lists_round_trip),
        cmocka_unit_test(the_index_keeps_equal_hashes_apart),
        cmocka_unit_test(costly_patterns_are_refused),
        FIXTURE_TEST(an_output_appears_only_when_committed),
        FIXTURE_TEST(a_failed_write_is_reported),
        cmocka_unit_test(options_of_other_versions_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
