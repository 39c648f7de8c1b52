/*
 * The catalog file, which is used in place. It is a header and then sections, each an array of one of the
 * structs below. Every number is little-endian and unaligned. A string is an offset into the strings, where
 * 0 is absent; a list is an index into the words, where 0 is empty.
 */
#ifndef PK_CATALOG_FORMAT_H
#define PK_CATALOG_FORMAT_H

#include <endian.h>
#include <pmukit/entry.h>
#include <string.h>

#define PK_CATALOG_MAGIC "pmukit\r\n"

enum {
    PK_CATALOG_VERSION = 1,
    PK_MAX_TERMS = 24,
    PK_MAX_NAME = 256,
    PK_TEXT_FIELDS = PMU_TEXT_COUNTERS_NO_SMT + 1,
    PK_MAX_TABLE_ENTRIES = (1 << 24) - 2,
    PK_MAX_TABLE_UNITS = 4096,
    PK_ROW_PREFIX = 24,
};

typedef struct {
    unsigned char bytes[4];
} pk_u32;

static inline uint32_t pk_get(pk_u32 stored)
{
    uint32_t value;
    memcpy(&value, &stored, sizeof value);
    return le32toh(value);
}

static inline pk_u32 pk_put(uint32_t value)
{
    pk_u32 stored;
    value = htole32(value);
    memcpy(&stored, &value, sizeof stored);
    return stored;
}

/* Items of a section. */
struct pk_file_range {
    pk_u32 first, count;
};

enum pk_section {
    PK_SECTION_ROWS,
    PK_SECTION_TABLES,
    PK_SECTION_UNITS,
    PK_SECTION_FACTS,
    PK_SECTION_SLOTS,
    PK_SECTION_RECORDS,
    PK_SECTION_WORDS,
    PK_SECTION_STRINGS, /* ends with a terminator, so every offset inside it is a whole string */
    PK_SECTION_PROSE,   /* the same for descriptions, which encoding never touches */
    PK_SECTIONS,
};

extern const size_t pk_section_item_size[PK_SECTIONS];

struct pk_file_header {
    char magic[8];
    pk_u32 version;
    pk_u32 size;                                /* of the whole file */
    struct pk_file_range sections[PK_SECTIONS]; /* `first` is a byte offset here */
};

/* How a row matches a CPU id that starts with its prefix. */
enum pk_row_kind {
    PK_ROW_REGEX,       /* the pattern matches the whole id */
    PK_ROW_LITERAL,     /* the pattern is the id */
    PK_ROW_MIDR,        /* Arm: the pattern's implementer and part, and at least its variant and revision */
    PK_ROW_X86_REGEX,   /* the pattern matches the id, with or without its stepping */
    PK_ROW_X86,         /* the prefix is "Vendor-family-", and the bitmaps have the model and the stepping */
    PK_ROW_PREFIX_ONLY, /* the pattern is the prefix and ".*" */
};

enum pk_architecture {
    PK_ARCH_UNKNOWN,
    PK_ARCH_X86,
    PK_ARCH_ARM,
    PK_ARCH_POWER,
    PK_ARCH_S390,
    PK_ARCH_RISCV
};

struct pk_file_row {
    pk_u32 set, table, kind;
    pk_u32 architecture; /* the row matches no id that is plainly of another */
    pk_u32 pattern;
    pk_u32 example; /* an id that matches, if one could be derived */
    pk_u32 steppings;
    unsigned char models[32];
    char prefix[PK_ROW_PREFIX]; /* lower case, padded with zeros */
};

enum pk_table_kind {
    PK_TABLE_CPU,    /* applies where a row leads to it */
    PK_TABLE_SYSTEM, /* Linux's sys/ folders: applies to the PMUs that match its entries' Compat */
    PK_TABLE_COMMON, /* applies everywhere; its events rank below sysfs aliases */
};

struct pk_file_table {
    pk_u32 name, architecture, kind;
    struct pk_file_range units;
    struct pk_file_range records; /* events, corrections and metrics, each by unit and then by name */
    pk_u32 events, corrections;   /* how many of those; the rest are metrics */
    /*
     * A hash table of the records, probed linearly from pk_first_slot. A slot is 0, or the
     * hash's low byte above 24 bits of the record's index in the table plus one.
     */
    struct pk_file_range slots;
};

static inline uint32_t pk_first_slot(uint32_t name_hash, uint32_t slot_count)
{
    return (uint32_t)((uint64_t)name_hash * slot_count >> 32);
}

/* What a table has for one PMU name. */
struct pk_file_unit {
    pk_u32 pmu, compat;          /* no PMU name means every core PMU */
    struct pk_file_range events; /* records */
    struct pk_file_range facts;  /* in strcmp order of their keys */
};

struct pk_file_fact {
    pk_u32 key, value;
};

struct pk_file_record {
    pk_u32 name;
    pk_u32 flags_and_unit;     /* enum pmu_entry_flag below 16 bits of the unit's index in the table */
    pk_u32 terms;              /* a list: the count, then each term's name, low half and high half */
    pk_u32 texts;              /* a list: the count, then each text's enum pmu_text and string */
    pk_u32 brief, description; /* offsets into the prose */
};

/* Set in a term's name for "?". */
#define PK_TERM_PARAMETER 0x80000000U

#endif
