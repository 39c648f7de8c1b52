#include "fuzz.h"

struct pmu_error fuzz_error;

void fuzz_see_number(uint64_t number)
{
    __asm__ volatile("" : : "r"(number)); /* so that it is not optimised away */
}

void fuzz_see(const char *text)
{
    fuzz_see_number(text ? strlen(text) + 1 : 0);
}

bool fuzz_ok(int status)
{
    if (status == 0)
        return true;
    FUZZ_REQUIRE(status < 0 && fuzz_error.status == status);
    FUZZ_REQUIRE(fuzz_error.message[0] && memchr(fuzz_error.message, 0, sizeof fuzz_error.message));
    FUZZ_REQUIRE(memchr(fuzz_error.hint, 0, sizeof fuzz_error.hint));
    fuzz_error.status = 0;
    return false;
}

void fuzz_see_events(const struct pmu_events *events)
{
    for (size_t i = 0; i < pmu_events_count(events); i++) {
        const struct pmu_event *event = pmu_events_get(events, i);
        const char *texts[] = {event->spec,       event->label,           event->metric_id,
                               event->group_name, event->group_modifiers, event->terms};
        for (size_t text = 0; text < sizeof texts / sizeof texts[0]; text++)
            fuzz_see(texts[text]);
        for (unsigned word = 0; word < PMU_CONFIG_WORDS; word++)
            fuzz_see_number(pmu_attr_config(&event->attr, word));
        fuzz_see_number(event->attr.perf.type);
        FUZZ_REQUIRE(event->leader >= -1 && event->leader < (int)i);
        FUZZ_REQUIRE(event->leader < 0 || pmu_events_get(events, (size_t)event->leader)->leader < 0);
    }
}

char *fuzz_string(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    FUZZ_REQUIRE(text);
    return text;
}
