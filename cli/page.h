/* Events and metrics on standard output, as `list`, `show` and `decode` all print them. */
#ifndef CLI_PAGE_H
#define CLI_PAGE_H

#include "output.h"

#include <pmukit.h>

enum {
    PAGE_TEXT_INDENT = 6,
    PAGE_MAX_TERMS = 8192, /* room for the terms of any event */
};

struct page {
    bool colour;
    size_t width; /* 0 for no wrapping */
};

struct page page_start(void);

void page_heading(const struct page *page, const char *text);

/* A line with the name, the PMUs of `count` matches, and what a user should know before choosing it. */
void page_name(const struct page *page, const struct pmu_match *match, const struct pmu_match *const *places,
               size_t count);

/* The brief description, or the terms of an event that has none. */
void page_summary(const struct page *page, const struct pmu_match *match);

/* Wrapped text below a name. These print nothing for NULL or "". */
void page_paragraph(const struct page *page, const char *text);
void page_detail(const struct page *page, const char *label, const char *text);

/* Both descriptions, and the terms or the formula. */
void page_details(const struct page *page, const struct pmu_match *match);

/* These add keys to an open object. */
void page_match_json(struct out_json *json, const struct pmu_match *match);
void page_details_json(struct out_json *json, const struct pmu_entry *entry);

/* Says on standard error if the CPU has no table of events, or if its events cannot be counted here. */
void page_note_limits(struct pmu_machine *machine);

/* Texts joined by the separator, or by ", " if that is NULL. Zero it to start, and free() its text. */
struct page_list {
    const char *separator;
    char *text;
    size_t length;
};

void page_list_add(struct page_list *list, const char *item);

#endif
