#include "event/modifiers.h"

static const char letters[] = "ukhGHIDeSPWbRXp";

enum {
    USER = 1 << 0,
    KERNEL = 1 << 1,
    HYPERVISOR = 1 << 2,
    GUEST = 1 << 3,
    HOST = 1 << 4,
    NOT_IDLE = 1 << 5,
    PINNED = 1 << 6,
    EXCLUSIVE = 1 << 7,
    SAMPLE_READ = 1 << 8,
    MAX_PRECISE = 1 << 9,
    WEAK = 1 << 10,
    BPF = 1 << 11,
    RETIRE_LATENCY = 1 << 12,
    KEEP_GROUP = 1 << 13,
    PRECISE = 1 << 14,
    MOST_PRECISE = 3,
};

bool pk_looks_like_modifiers(struct pk_span text)
{
    return strspn(text.text, letters) >= text.length;
}

static int too_precise(const struct pk_scanner *scanner, struct pk_span place)
{
    return pk_fail_at(scanner, place, PMU_ERR_RANGE, "too many p modifiers: the maximum is %d", MOST_PRECISE);
}

int pk_read_modifiers(const struct pk_scanner *scanner, struct pk_span text, bool of_group,
                      struct pk_modifiers *modifiers)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == ':')
            continue;
        struct pk_span place = modifiers->place = (struct pk_span){text.text + i, 1};
        const char *found = strchr(letters, text.text[i]);
        if (!found) {
            int status = pk_fail_at(scanner, place, PMU_ERR_SYNTAX, "'%c' is not a modifier", text.text[i]);
            pk_error_hint(scanner->error, "u is user space, k the kernel, h the hypervisor and p precise; "
                                          "the others are G, H, I, D, e, S, P, W, b, R and X");
            return status;
        }
        unsigned letter = 1U << (found - letters);
        if (letter == PRECISE && ++modifiers->precision > MOST_PRECISE)
            return too_precise(scanner, place);
        if (letter != PRECISE && (modifiers->letters & letter))
            return pk_fail_at(scanner, place, PMU_ERR_SYNTAX, "the modifier '%c' is there twice",
                              text.text[i]);
        if (letter == WEAK && !of_group)
            return pk_fail_at(scanner, place, PMU_ERR_SYNTAX,
                              "the modifier 'W' is for groups, as in {a,b}:W");
        modifiers->letters |= letter;
    }
    return 0;
}

/* The first of these letters excludes all else, and each lets its own back in. */
static void apply_levels(unsigned typed, struct pmu_event *event)
{
    struct perf_event_attr *attr = &event->attr.perf;
    if (typed & (USER | KERNEL | HYPERVISOR)) {
        bool is_first = !(attr->exclude_user || attr->exclude_kernel || attr->exclude_hv);
        attr->exclude_user = (is_first || attr->exclude_user) && !(typed & USER);
        attr->exclude_kernel = (is_first || attr->exclude_kernel) && !(typed & KERNEL);
        attr->exclude_hv = (is_first || attr->exclude_hv) && !(typed & HYPERVISOR);
        event->flags |= PMU_EVENT_PRIVILEGE_SET;
    }
    if (typed & (GUEST | HOST)) {
        bool is_first = !(attr->exclude_guest || attr->exclude_host);
        attr->exclude_guest = (is_first || attr->exclude_guest) && !(typed & GUEST);
        attr->exclude_host = (is_first || attr->exclude_host) && !(typed & HOST);
    }
}

int pk_apply_modifiers(const struct pk_scanner *scanner, const struct pk_modifiers *modifiers,
                       struct pmu_event *event)
{
    unsigned typed = modifiers->letters;
    if (!typed)
        return 0;
    struct perf_event_attr *attr = &event->attr.perf;
    apply_levels(typed, event);
    attr->exclude_idle |= (typed & NOT_IDLE) != 0;
    attr->sample_type |= typed & SAMPLE_READ ? PERF_SAMPLE_READ : 0;
    event->flags |= (typed & MAX_PRECISE ? PMU_EVENT_MAX_PRECISE : 0) |
                    (typed & WEAK ? PMU_EVENT_WEAK_GROUP : 0) | (typed & BPF ? PMU_EVENT_BPF : 0) |
                    (typed & RETIRE_LATENCY ? PMU_EVENT_RETIRE_LATENCY : 0) |
                    (typed & KEEP_GROUP ? PMU_EVENT_KEEP_GROUP : 0);
    unsigned precision =
        event->flags & PMU_EVENT_MAX_PRECISE ? MOST_PRECISE : attr->precise_ip + modifiers->precision;
    if (precision > MOST_PRECISE)
        return too_precise(scanner, modifiers->place);
    attr->precise_ip = precision & MOST_PRECISE;
    return 0;
}

void pk_apply_leader_modifiers(const struct pk_modifiers *modifiers, struct pmu_event *event)
{
    event->attr.perf.pinned |= (modifiers->letters & PINNED) != 0;
    event->attr.perf.exclusive |= (modifiers->letters & EXCLUSIVE) != 0;
}
