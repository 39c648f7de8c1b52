#include "../fixture.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>

#define LAYOUT \
    "format/event=config:0-7 format/umask=config:8-15,40-47 format/inv=config:23 format/ldlat=config1:0-15"

static struct pmu_machine *plain_machine(void)
{
    fixture_write("m/cpuid", "GenuineIntel-6-6A-6");
    fixture_pmu("cpu",
                "type=4 " LAYOUT " events/slots=event=0,umask=4 events/topdown-retiring=event=0,umask=0x80 "
                "events/topdown-bad-spec=event=0,umask=0x81 events/loads=event=0xcd,ldlat=3");
    fixture_pmu("uncore_box_0",
                "type=10 cpumask=0 " LAYOUT " events/read=event=0x35 events/per_core=event=1,umask=?");
    fixture_pmu("uncore_box_1", "type=11 cpumask=0 " LAYOUT " events/read=event=0x35");
    fixture_write("m/sys/kernel/tracing/events/sched/sched_switch/id", "300\n");
    fixture_write("m/sys/kernel/tracing/events/sched/sched_wakeup/id", "301\n");
    fixture_catalog("c", "cpu x86 one GenuineIntel-6-6A\nevent - a.b event=0xd1,umask=1,period=1003\n"
                         "event - needs.any event=1,any=1\nevent uncore_upi gone event=1");
    return fixture_machine(NULL, "c");
}

/* "type:config[:config1][ flags][>leader]" for each event, joined by semicolons. */
static void describe(const struct pmu_event *event, struct pk_text *text)
{
    const struct perf_event_attr *attr = &event->attr.perf;
    pk_text_printf(text, "%s%u:%" PRIx64, text->length ? ";" : "", attr->type, (uint64_t)attr->config);
    if (attr->config1)
        pk_text_printf(text, ":%" PRIx64, (uint64_t)attr->config1);
    pk_text_printf(text, "%s%s%s%s%s%.*s", attr->exclude_user ? " -u" : "", attr->exclude_kernel ? " -k" : "",
                   attr->exclude_host ? " -H" : "", attr->exclude_guest ? " -G" : "",
                   attr->pinned ? " D" : "", attr->precise_ip ? attr->precise_ip + 1 : 0, " ppp");
    if (attr->sample_period)
        pk_text_printf(text, attr->freq ? " %" PRIu64 "Hz" : " /%" PRIu64, (uint64_t)attr->sample_period);
    if (event->leader >= 0)
        pk_text_printf(text, ">%d", event->leader);
}

static void assert_encodings(struct pmu_machine *machine, const char *const (*cases)[2])
{
    struct pmu_events *events;
    assert_int_equal(pmu_events_new(machine, &events, NULL), 0);
    for (; (*cases)[0]; cases++) {
        char buffer[500];
        struct pk_text text = pk_text_start(buffer, sizeof buffer);
        struct pmu_error error;
        pmu_events_clear(events);
        if (pmu_events_add(events, (*cases)[0], &error) != 0)
            fail_msg("%s: %s", (*cases)[0], error.message);
        for (size_t i = 0; i < pmu_events_count(events); i++)
            describe(pmu_events_get(events, i), &text);
        if (strcmp(buffer, (*cases)[1]) != 0)
            fail_msg("%s is %s, not %s", (*cases)[0], buffer, (*cases)[1]);

        union pmu_attr attr;
        bool is_single = pmu_events_count(events) == 1;
        assert_int_equal(pmu_encode(machine, (*cases)[0], &attr, NULL), is_single ? 0 : PMU_ERR_ARGUMENT);
        if (is_single)
            assert_memory_equal(&attr, &pmu_events_get(events, 0)->attr, sizeof attr);
    }
    pmu_events_free(events);
}

static void names_terms_and_codes(void **state)
{
    (void)state;
    assert_encodings(plain_machine(),
                     (const char *const[][2]){{"A.B", "4:1d1 /1003"},
                                              {"cpu/a.b,umask=2,period=7/", "4:2d1 /7"},
                                              {"a.b/inv,freq=99/u", "4:8001d1 -k 99Hz"},
                                              {"cpu/loads,ldlat=30/P", "4:cd:1e ppp"},
                                              {"cpu/event=a.b/", "4:1d1 /1003"},
                                              {"cpu/event=060, umask=0x1ff/", "4:1000000ff3c"},
                                              {"cpu/event=1,event=0x1,config=0x100/", "4:101"},
                                              {"r1a8 :k", "4:1a8 -u"},
                                              {"cpu/event=1/ k ", "4:1 -u"},
                                              {"cpu/r0x1a8/", "4:1a8"},
                                              {"read", "10:35;11:35"},
                                              {"box_1/read/", "11:35"},
                                              {"*box*/event=2/", "10:2;11:2"},
                                              {"per_core/umask=3/", "10:301"},
                                              {"cycles:G, l1d-read-miss", "0:0 -H;3:10000"},
                                              {"software/faults/", "1:2"},
                                              {"mem:0x1000/8:w:u", "5:0:1000 -k /1"},
                                              {"sched:sched_*:k", "2:12c -u /1;2:12d -u /1"},
                                              {NULL}});
}

static void groups_suit_the_kernel(void **state)
{
    (void)state;
    assert_encodings(
        plain_machine(),
        (const char *const[][2]){
            {"{cycles:k,cs:p}:upD", "0:0 D p;1:3 -k pp>0"},
            {"{cs,read,box/event=1/}", "1:3;10:35>0;10:1>0;11:35;11:1>3"},
            {"{cycles,duration_time}", "0:0;4294967294:1"},
            {"topdown-retiring", "4:400;4:8000>0"},
            {"{cycles,topdown-retiring}:D", "4:400 D;0:0>0;4:8000>0"},
            {"{cycles,slots},cs,topdown-retiring", "4:400;0:0>0;4:8000>0;1:3"},
            {"{slots,topdown-retiring},{topdown-bad-spec,slots}", "4:400;4:8000>0;4:400;4:8100>2"},
            {"{topdown-retiring:u,topdown-bad-spec:k}", "4:400 -k;4:8000 -k>0;4:400 -u;4:8100 -u>2"},
            {NULL}});
}

static void hybrid_machines_get_every_kind_of_core(void **state)
{
    (void)state;
    fixture_write("m/cpuid", "GenuineIntel-6-97-2");
    fixture_pmu("cpu_core", "type=4 cpus=0 " LAYOUT);
    fixture_pmu("cpu_atom", "type=8 cpus=1 format/event=config:0-7");
    fixture_catalog("c", "cpu x86 one GenuineIntel-6-97\nevent cpu_core a event=1\nevent cpu_atom a event=2");
    assert_encodings(
        fixture_machine(NULL, "c"),
        (const char *const[][2]){{"cycles", "0:800000000;0:400000000"},
                                 {"{cycles,a,faults}", "0:800000000;8:2>0;0:400000000;4:1>2;1:2"},
                                 {"cpu_*/event=1,inv/", "4:800001"},
                                 {"r1", "4:1"},
                                 {NULL}});
}

static void errors_point_at_their_cause(void **state)
{
    (void)state;
    static const struct {
        const char *spec;
        int status;
        const char *place, *words;
    } cases[] = {
        {"cs,nonesuch", PMU_ERR_UNKNOWN_NAME, "nonesuch", "nonesuch"},
        {"gone", PMU_ERR_NO_PMU, "gone", "uncore_upi"},
        {"nopmu/event=1/", PMU_ERR_NO_PMU, "nopmu", "no PMU"},
        {"needs.any", PMU_ERR_UNSUPPORTED, "needs.any", "'any'"},
        {"cpu/event=0x100/", PMU_ERR_RANGE, "event=0x100", "0xff"},
        {"cpu/event=-1/", PMU_ERR_SYNTAX, "-1", "not a number"},
        {"cpu/event=1,event=2/", PMU_ERR_SYNTAX, "event=2", "contradicts"},
        {"cpu/config=0x100,umask=2/", PMU_ERR_SYNTAX, "umask=2", "contradicts"},
        {"cycles/period=1,freq=2/", PMU_ERR_SYNTAX, "freq=2", "contradicts"},
        {"cpu/a.b,loads/", PMU_ERR_SYNTAX, "loads", "two events"},
        {"cycles/inv/", PMU_ERR_SYNTAX, "inv", "legacy"},
        {"cpu/umask/", PMU_ERR_SYNTAX, "umask", "needs a value"},
        {"cpu/event=1,bogus=2/", PMU_ERR_UNKNOWN_NAME, "bogus", "no term"},
        {"per_core", PMU_ERR_SYNTAX, "per_core", "'umask'"},
        {"cycles:uz", PMU_ERR_SYNTAX, "z", "not a modifier"},
        {"{cycles:pp}:pp", PMU_ERR_RANGE, "p", "maximum is 3"},
        {"cs,{cycles,cs", PMU_ERR_SYNTAX, "{", "never closed"},
        {"{cs,{cs}}", PMU_ERR_SYNTAX, "{", "nest"},
        {"cs,,cs", PMU_ERR_SYNTAX, ",", "expected an event"},
        {"cs}", PMU_ERR_SYNTAX, "}", "comma"},
        {"mem:0x10:rr", PMU_ERR_SYNTAX, "rr", "twice"},
    };
    struct pmu_events *events;
    assert_int_equal(pmu_events_new(plain_machine(), &events, NULL), 0);
    assert_int_equal(pmu_events_add(events, "cs", NULL), 0);
    for (size_t i = 0; i < PK_COUNT(cases); i++) {
        struct pmu_error error;
        char place[100];
        if (pmu_events_add(events, cases[i].spec, &error) != cases[i].status)
            fail_msg("%s: %s", cases[i].spec, error.message);
        snprintf(place, sizeof place, "%.*s", (int)error.length, cases[i].spec + error.offset);
        assert_string_equal(place, cases[i].place);
        assert_contains(error.message, cases[i].words);
        assert_int_equal(pmu_events_count(events), 1);
    }
    pmu_events_free(events);
}

static void events_keep_their_labels_and_items(void **state)
{
    (void)state;
    struct pmu_events *events, *copies;
    struct pmu_machine *machine = plain_machine();
    assert_int_equal(pmu_events_new(machine, &events, NULL), 0);
    assert_int_equal(pmu_events_new(machine, &copies, NULL), 0);
    assert_int_equal(pmu_events_add(events, "g{read/name='a,b'/}:W,cs/cpu=1,cpu=3-4/,sched:*", NULL), 0);
    for (size_t i = 0; i < pmu_events_count(events); i++)
        assert_int_equal(pmu_events_add_copy(copies, pmu_events_get(events, i), -1, NULL), 0);
    pmu_events_free(events);
    const struct pmu_event *box = pmu_events_get(copies, 0);
    assert_string_equal(box->label, "a,b");
    assert_string_equal(box->spec, "read/name='a,b'/");
    assert_string_equal(box->group_name, "g");
    assert_string_equal(box->group_modifiers, "W");
    assert_int_equal(box->flags, PMU_EVENT_NAMED | PMU_EVENT_WEAK_GROUP);
    assert_int_equal(box->item, pmu_events_get(copies, 1)->item);
    assert_int_equal(pmu_cpus_count(pmu_events_get(copies, 2)->cpus), 3);
    assert_string_equal(pmu_events_get(copies, 4)->label, "sched:sched_wakeup");
    assert_int_not_equal(pmu_events_get(copies, 3)->item, pmu_events_get(copies, 4)->item);
    pmu_events_free(copies);
}

static void a_model_invents_no_number(void **state)
{
    (void)state;
    fixture_catalog("c", "cpu x86 one GenuineIntel-6-8F\nevent uncore_cha box event=0x35,umask=1");
    struct pmu_machine *machine = fixture_machine("one", "c");
    struct pmu_events *events;
    union pmu_attr attr;
    assert_int_equal(pmu_events_new(machine, &events, NULL), 0);
    assert_int_equal(pmu_events_add(events, "box/umask=2/", NULL), 0);
    assert_int_equal(pmu_events_get(events, 0)->flags, PMU_EVENT_NO_TYPE | PMU_EVENT_NO_LAYOUT);
    assert_string_equal(pmu_events_get(events, 0)->terms, "event=0x35,umask=2");
    assert_int_equal(pmu_encode(machine, "box", &attr, NULL), PMU_ERR_UNSUPPORTED);
    pmu_events_free(events);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(names_terms_and_codes),
        FIXTURE_TEST(groups_suit_the_kernel),
        FIXTURE_TEST(hybrid_machines_get_every_kind_of_core),
        FIXTURE_TEST(errors_point_at_their_cause),
        FIXTURE_TEST(events_keep_their_labels_and_items),
        FIXTURE_TEST(a_model_invents_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
