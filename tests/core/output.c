/* Text from files stays text in the command's output. */
#include "../fixture.h"

#include "output.h"

#include <math.h>
#include <string.h>

static char written[500];

static FILE *start(void)
{
    return fmemopen(written, sizeof written, "w");
}

static void assert_wrote(FILE *stream, const char *expected)
{
    fclose(stream);
    assert_string_equal(written, expected);
}

static const char hostile[] = "a\033[2J\"\\\n\xc2\x9b\xc3\xa9\xff\xed\xa0\x80";

static void a_terminal_gets_no_control_characters(void **state)
{
    (void)state;
    FILE *stream = start();
    out_text(stream, hostile);
    assert_wrote(stream, "a\\x1b[2J\"\\ \\xc2\\x9b\xc3\xa9\\xff\\xed\\xa0\\x80");
    assert_int_equal(out_text_width(hostile), strlen(written) - 1);
}

static void json_stays_valid(void **state)
{
    (void)state;
    FILE *stream = start();
    struct out_json json = out_json_begin(stream);
    out_json_open(&json, "k", '[');
    out_json_string(&json, NULL, hostile);
    out_json_number(&json, NULL, NAN);
    out_json_close(&json, ']');
    out_json_hex(&json, "h", UINT64_MAX);
    out_json_end(&json);
    assert_wrote(stream,
                 "{\"k\": [\"a\\u001b[2J\\\"\\\\\\u000a\\u009b\xc3\xa9\\ufffd\\ufffd\\ufffd\\ufffd\", null], "
                 "\"h\": \"0xffffffffffffffff\"}\n");
}

static void csv_cells_are_no_formulas(void **state)
{
    (void)state;
    FILE *stream = start();
    out_csv_text(stream, "=f(\"a\",1)", ",");
    out_csv_text(stream, "a,b", ";");
    assert_wrote(stream, "\"'=f(\"\"a\"\",1)\"a,b");
}

static void text_wraps_and_tables_align(void **state)
{
    (void)state;
    FILE *stream = start();
    out_wrapped(stream, "one two\nthree four", 2, 10);
    struct out_table *table = out_table_new("rl");
    const char *cells[] = {"N", "name", "100", ""};
    for (size_t i = 0; i < 4; i++)
        out_table_cell(table, "%s", cells[i]);
    out_table_print(table, stream);
    assert_wrote(stream, "  one two\n  three\n  four\n  N  name\n100\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_terminal_gets_no_control_characters),
        cmocka_unit_test(json_stays_valid),
        cmocka_unit_test(csv_cells_are_no_formulas),
        cmocka_unit_test(text_wraps_and_tables_align),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
