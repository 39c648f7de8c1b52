#include "page.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAME_INDENT = 2
};

struct page page_start(void)
{
    return (struct page){out_has_colour(stdout), out_terminal_width(stdout)};
}

static void set_style(const struct page *page, enum out_style style)
{
    if (page->colour)
        fputs_unlocked(out_style(true, style), stdout);
}

void page_heading(const struct page *page, const char *text)
{
    set_style(page, OUT_CYAN);
    out_text(stdout, text);
    set_style(page, OUT_PLAIN);
    fputs_unlocked(":\n", stdout);
}

static void print_tag(const char *tag, bool *is_open)
{
    if (!*tag)
        return;
    fputs_unlocked(*is_open ? ", " : "  [", stdout);
    out_text(stdout, tag);
    *is_open = true;
}

void page_name(const struct page *page, const struct pmu_match *match, const struct pmu_match *const *places,
               size_t count)
{
    unsigned flags = pmu_entry_flags(&match->entry);
    bool is_open = false;
    out_spaces(stdout, NAME_INDENT);
    set_style(page, OUT_BOLD);
    out_text(stdout, match->name);
    set_style(page, OUT_PLAIN);
    set_style(page, OUT_DIM);
    if (flags & PMU_ENTRY_METRIC)
        print_tag("metric", &is_open);
    for (size_t i = 0; i < count; i++)
        print_tag(places[i]->pmu, &is_open);
    if (!(flags & PMU_ENTRY_METRIC) && !match->device && !match->cpu)
        print_tag("PMU absent", &is_open);
    if (flags & PMU_ENTRY_DEPRECATED)
        print_tag("deprecated", &is_open);
    if (is_open)
        putchar_unlocked(']');
    set_style(page, OUT_PLAIN);
    putchar_unlocked('\n');
}

void page_paragraph(const struct page *page, const char *text)
{
    if (text && *text)
        out_wrapped(stdout, text, PAGE_TEXT_INDENT, page->width);
}

void page_summary(const struct page *page, const struct pmu_match *match)
{
    char terms[PAGE_MAX_TERMS];
    if (!*match->brief)
        pmu_entry_format_terms(&match->entry, terms, sizeof terms);
    page_paragraph(page, *match->brief ? match->brief : terms);
}

void page_detail(const struct page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    struct page_list line = {.separator = ": "};
    page_list_add(&line, label);
    page_list_add(&line, text);
    page_paragraph(page, line.text);
    free(line.text);
}

void page_details(const struct page *page, const struct pmu_match *match)
{
    const struct pmu_entry *entry = &match->entry;
    const char *description = pmu_entry_text(entry, PMU_TEXT_LONG);
    char terms[PAGE_MAX_TERMS];
    pmu_entry_format_terms(entry, terms, sizeof terms);
    if (!description || strncmp(description, match->brief, strlen(match->brief)) != 0)
        page_paragraph(page, match->brief);
    page_paragraph(page, description);
    page_detail(page, "terms", terms);
    page_detail(page, "formula", pmu_entry_text(entry, PMU_TEXT_EXPRESSION));
    page_detail(page, "groups", pmu_entry_text(entry, PMU_TEXT_GROUPS));
}

void page_match_json(struct out_json *json, const struct pmu_match *match)
{
    unsigned flags = pmu_entry_flags(&match->entry);
    out_json_string(json, "name", match->name);
    out_json_string(json, "kind", flags & PMU_ENTRY_METRIC ? "metric" : "event");
    out_json_string(json, "pmu", match->pmu);
    out_json_string(json, "topic", match->topic);
    out_json_string(json, "description", match->brief);
    if (match->cpu)
        out_json_string(json, "cpu", match->cpu);
    if (flags & PMU_ENTRY_DEPRECATED)
        out_json_bool(json, "deprecated", true);
    if (!(flags & PMU_ENTRY_METRIC) && !match->device)
        out_json_bool(json, "pmu_absent", true);
}

void page_details_json(struct out_json *json, const struct pmu_entry *entry)
{
    static const struct {
        const char *key;
        enum pmu_text text;
    } fields[] = {
        {"long_description", PMU_TEXT_LONG},
        {"formula", PMU_TEXT_EXPRESSION},
        {"groups", PMU_TEXT_GROUPS},
    };
    char terms[PAGE_MAX_TERMS];
    if (pmu_entry_format_terms(entry, terms, sizeof terms))
        out_json_string(json, "terms", terms);
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
        const char *text = pmu_entry_text(entry, fields[i].text);
        if (text)
            out_json_string(json, fields[i].key, text);
    }
}

void page_note_limits(struct pmu_machine *machine)
{
    const char *id = pmu_machine_cpu_id(machine);
    fflush(stdout);
    if (!pmu_machine_cpu_name(machine))
        cli_note("no catalog has this CPU's own events (%s); `pmu compile --install` adds a vendor's files",
                 *id ? id : "id unknown");
    cli_note_if_modelled(machine);
}

void page_list_add(struct page_list *list, const char *item)
{
    const char *separator = !list->text ? "" : list->separator ? list->separator : ", ";
    list->text = cli_allocated(realloc(list->text, list->length + strlen(separator) + strlen(item) + 1));
    list->length = (size_t)(stpcpy(stpcpy(list->text + list->length, separator), item) - list->text);
}
