#include "mem/symbols.h"

#include <libiberty/demangle.h>
#include <stdatomic.h>
#include <stdlib.h>

#define DEEPEST_NESTING 4

static int compare_symbols(const void *left, const void *right)
{
    const struct pk_symbol *a = left;
    const struct pk_symbol *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->is_unsized != b->is_unsized)
        return a->is_unsized - b->is_unsized;
    /* Of aliases, "malloc" says more than "__libc_malloc". */
    size_t a_marks = strspn(a->name, "_");
    size_t b_marks = strspn(b->name, "_");
    if (a_marks != b_marks)
        return a_marks < b_marks ? -1 : 1;
    return a->rank != b->rank ? b->rank - a->rank : strcmp(a->name, b->name);
}

void pk_symbols_sort(struct pk_symbols *symbols)
{
    pk_sort(symbols->items, symbols->count, sizeof *symbols->items, compare_symbols);
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const struct pk_symbol *symbol = &symbols->items[i];
        struct pk_symbol *last = kept ? &symbols->items[kept - 1] : NULL;
        bool is_label_inside = last && symbol->is_unsized && !last->is_unsized && symbol->start < last->end;
        if (is_label_inside || (last && last->start == symbol->start))
            continue;
        if (last && last->is_unsized && last->end > symbol->start)
            last->end = symbol->start;
        memmove(&symbols->items[kept++], symbol, sizeof *symbol);
    }
    symbols->count = kept;
}

struct pk_symbol *pk_symbols_find(const struct pk_symbols *symbols, uint64_t address)
{
    if (symbols->count == 0 || address < symbols->items[0].start)
        return NULL;
    size_t index = 0;
    for (size_t count = symbols->count; count > 1; count -= count / 2)
        index += symbols->items[index + count / 2].start <= address ? count / 2 : 0;
    for (size_t back = 0; back < DEEPEST_NESTING && back <= index; back++)
        if (address < symbols->items[index - back].end)
            return &symbols->items[index - back];
    return NULL;
}

const char *pk_symbol_label(struct pmu_mem_recording *recording, struct pk_symbol *symbol)
{
    const char *label = atomic_load_explicit(&symbol->label, memory_order_acquire);
    if (label)
        return label;
    /* An older Rust name is also a valid C++ one, so Rust goes first. */
    errno = 0;
    char *demangled = rust_demangle(symbol->name, DMGL_NO_OPTS);
    if (!demangled)
        demangled = cplus_demangle_v3(symbol->name, DMGL_PARAMS | DMGL_ANSI);
    if (!demangled)
        pk_check_memory(recording);
    label = pk_intern(recording, pk_span_of(demangled ? demangled : symbol->name));
    free(demangled);
    atomic_store_explicit(&symbol->label, label, memory_order_release);
    return label;
}
