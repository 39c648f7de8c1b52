/* A sorted list of functions or of variables. */
#ifndef PK_MEM_SYMBOLS_H
#define PK_MEM_SYMBOLS_H

#include "mem/recording.h"

struct pk_symbol {
    uint64_t start, end;
    const char *name;            /* as the file has it */
    _Atomic(const char *) label; /* demangled and interned, once it is needed */
    uint8_t rank;                /* of several at one address, the highest is used */
    bool is_unsized;             /* it ends at the next symbol, if that comes before `end` */
};

struct pk_symbols {
    struct pk_symbol *items;
    size_t count, capacity;
};

/* Call this after adding them all. */
void pk_symbols_sort(struct pk_symbols *symbols);

/* NULL if none holds the address. */
struct pk_symbol *pk_symbols_find(const struct pk_symbols *symbols, uint64_t address);

/* Any thread may ask. */
const char *pk_symbol_label(struct pmu_mem_recording *recording, struct pk_symbol *symbol);

#endif
