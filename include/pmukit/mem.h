/*
 * Memory profiles, from perf.data files and Arm SPE traces. Link with libpmukit-mem.
 *
 * Open a recording, then read its samples, sum them into a report, or look for contended cache lines. Each
 * of these reads the recording from its start, which a pipe allows only once. One thread at a time may use
 * a recording. Every string lasts until the recording is closed, and may hold any bytes of the input.
 */
#ifndef PMUKIT_MEM_H
#define PMUKIT_MEM_H

#include <pmukit/error.h>

PMU_BEGIN_DECLS

/* ---- Recordings ---- */

struct pmu_mem_recording;

/* Called on the caller's thread. `done` starts again with each pass, and `total` is 0 for a pipe. */
typedef void pmu_mem_progress(uint64_t done, uint64_t total, void *context);

/* Zero it and set `size`. */
struct pmu_mem_options {
    size_t size;
    bool raw_spe;               /* the input is a bare SPE byte stream */
    unsigned threads;           /* 0 for one on each CPU */
    uint32_t midr;              /* of the core that wrote the SPE trace; 0 to go by the file */
    const char *symfs;          /* the folder that stands for the recorded machine's root */
    const char *build_id_cache; /* a folder laid out as perf's ~/.debug */
    const char *kallsyms;       /* a copy of the recorded machine's /proc/kallsyms */
    pmu_mem_progress *progress;
    void *progress_context;
};

/* Opens a file, a pipe, or the folder that `perf record --threads` writes. `options` may be NULL. */
PMU_API int pmu_mem_open(const char *path, const struct pmu_mem_options *options,
                         struct pmu_mem_recording **recording, struct pmu_error *error);

/* The descriptor stays the caller's, and must stay open. Messages call it `name`. */
PMU_API int pmu_mem_open_fd(int fd, const char *name, const struct pmu_mem_options *options,
                            struct pmu_mem_recording **recording, struct pmu_error *error);

/* The bytes must outlive the recording. */
PMU_API int pmu_mem_open_buffer(const void *bytes, size_t size, const struct pmu_mem_options *options,
                                struct pmu_mem_recording **recording, struct pmu_error *error);

/* Accepts NULL. */
PMU_API void pmu_mem_close(struct pmu_mem_recording *recording);

/* Whether the recording can be read only once. */
PMU_API bool pmu_mem_is_pipe(const struct pmu_mem_recording *recording);

/* What the last reading found. Damage is no error: all that can be read is, and the rest is counted here. */
struct pmu_mem_summary {
    uint64_t samples;           /* samples and SPE records of any kind */
    uint64_t accesses;          /* those that are memory accesses */
    uint64_t bytes_read;        /* of records */
    uint64_t bytes_expected;    /* 0 if the recording does not say */
    uint64_t lost_records;      /* the kernel had no room for them */
    uint64_t lost_samples;      /* may count the same losses again */
    uint64_t truncated_buffers; /* times that SPE stopped because its buffer was full */
    uint64_t collided_buffers;  /* SPE buffers during which a sample was dropped for another in flight */
    uint64_t cut_records;       /* SPE records that have no end */
    uint64_t damaged_records;   /* left out because they do not parse */
    uint64_t unknown_packets;   /* stepped over inside SPE records that are otherwise sound */
    uint64_t min_latency;       /* the hardware left out faster accesses; 0 without such a filter */
    bool has_no_stores;         /* an SPE filter left them all out */
    bool is_incomplete;         /* the recording is cut, unfinished, or unreadable past some point */
};

PMU_API const struct pmu_mem_summary *pmu_mem_summary(const struct pmu_mem_recording *recording);

/* Sentences to show beside any result: filters, losses, missing symbols. NULL past the last. */
PMU_API const char *pmu_mem_note(const struct pmu_mem_recording *recording, size_t index);

/* ---- Samples ---- */

enum pmu_mem_op {
    PMU_MEM_OP_OTHER,
    PMU_MEM_OP_LOAD,
    PMU_MEM_OP_STORE,
    PMU_MEM_OP_BRANCH
};

enum pmu_mem_level {
    PMU_MEM_LEVEL_UNKNOWN,
    PMU_MEM_LEVEL_L1,
    PMU_MEM_LEVEL_LFB, /* a line that was already on its way */
    PMU_MEM_LEVEL_L2,
    PMU_MEM_LEVEL_L3,
    PMU_MEM_LEVEL_PEER, /* another core's cache on this socket */
    PMU_MEM_LEVEL_DRAM,
    PMU_MEM_LEVEL_REMOTE,
    PMU_MEM_LEVEL_PMEM,
    PMU_MEM_LEVEL_IO,
};

enum pmu_mem_tlb {
    PMU_MEM_TLB_UNKNOWN,
    PMU_MEM_TLB_HIT,
    PMU_MEM_TLB_MISS
};

/* "load", "l1", "miss" and so on; NULL for a value outside the enum. */
PMU_API const char *pmu_mem_op_name(unsigned op);
PMU_API const char *pmu_mem_level_name(unsigned level);
PMU_API const char *pmu_mem_tlb_name(unsigned tlb);

/* Which fields of a sample are there. The others are zero, or -1 for cpu, pid and tid. */
enum pmu_mem_field {
    PMU_MEM_HAS_CPU = 1 << 0,
    PMU_MEM_HAS_PID = 1 << 1,
    PMU_MEM_HAS_TID = 1 << 2,
    PMU_MEM_HAS_TIME = 1 << 3,
    PMU_MEM_HAS_PC = 1 << 4,
    PMU_MEM_HAS_ADDR = 1 << 5,
    PMU_MEM_HAS_PHYS_ADDR = 1 << 6,
    PMU_MEM_HAS_LATENCY = 1 << 7,
    PMU_MEM_HAS_ISSUE_LATENCY = 1 << 8,
    PMU_MEM_HAS_TRANSLATION_LATENCY = 1 << 9,
    PMU_MEM_HAS_SOURCE = 1 << 10,
    PMU_MEM_HAS_SPE_EVENTS = 1 << 11,
    PMU_MEM_HAS_TICKS = 1 << 12,
    PMU_MEM_HAS_TARGET = 1 << 13,
};

enum pmu_mem_flag {
    PMU_MEM_PEER = 1 << 0,     /* the data came from another core's cache, on any socket */
    PMU_MEM_MODIFIED = 1 << 1, /* and that core had written it (HITM) */
    PMU_MEM_ATOMIC = 1 << 2,   /* reads and writes, whichever `op` says */
    PMU_MEM_ACCESS = 1 << 3,   /* a load, a store, or another sample with a data address */
    PMU_MEM_KERNEL = 1 << 4,   /* taken in the kernel or hypervisor */
    PMU_MEM_GUEST = 1 << 5,
};

struct pmu_mem_sample {
    uint64_t time; /* nanoseconds on perf's clock */
    uint64_t pc, addr, phys_addr;
    uint64_t latency; /* cycles */
    uint64_t source;  /* SPE's data source packet, or else perf_mem_data_src */
    uint64_t spe_events, ticks, target;
    int32_t cpu, pid, tid;
    uint16_t issue_latency, translation_latency;
    uint16_t has;   /* enum pmu_mem_field */
    uint16_t event; /* which of the recording's events, from 0 */
    uint8_t op, level, tlb;
    uint8_t flags; /* enum pmu_mem_flag */
};

/* What samples are named and summed by. */
enum pmu_mem_key {
    PMU_MEM_KEY_OP,
    PMU_MEM_KEY_LEVEL,
    PMU_MEM_KEY_TLB,
    PMU_MEM_KEY_SYMBOL,
    PMU_MEM_KEY_DSO,
    PMU_MEM_KEY_SRCLINE,
    PMU_MEM_KEY_DATA, /* the variable, or in brackets the mapping */
    PMU_MEM_KEY_PAGE,
    PMU_MEM_KEY_CPU,
    PMU_MEM_KEY_THREAD,
    PMU_MEM_KEY_PROCESS,
    PMU_MEM_KEY_PC,
    PMU_MEM_KEY_EVENT,
};

/* "op", "level" and so on; NULL past the last key. */
PMU_API const char *pmu_mem_key_name(unsigned key);

/* Each is NULL if it is unknown or was not asked for. */
struct pmu_mem_names {
    const char *event, *thread, *symbol, *dso, *srcline, *data;
};

struct pmu_mem_read_options {
    size_t size;
    bool all;       /* also the samples that are no memory access */
    unsigned names; /* 1 << key for each of THREAD, SYMBOL, DSO, SRCLINE, DATA and EVENT to look up */
};

/* Returning non-zero stops the reading, which then returns that value. */
typedef int pmu_mem_visitor(const struct pmu_mem_sample *sample, const struct pmu_mem_names *names,
                            void *context);

/* Visits samples on the calling thread in the order of the file, which is by time only within a CPU. */
PMU_API int pmu_mem_read(struct pmu_mem_recording *recording, const struct pmu_mem_read_options *options,
                         pmu_mem_visitor *visit, void *context, struct pmu_error *error);

/* ---- Reports ---- */

struct pmu_mem_report;

struct pmu_mem_report_options {
    size_t size;
    const enum pmu_mem_key *keys; /* each at most once; without any there is one row */
    size_t key_count;
    bool all;           /* also the samples that are no memory access */
    unsigned ops;       /* 1 << op for each to count; 0 for any */
    uint64_t page_size; /* a power of two; 0 for 4096 */
};

/* A row's value for one key. */
struct pmu_mem_value {
    bool is_known;
    const char *text; /* the name, or NULL */
    uint64_t number;  /* the enum value, address, CPU, tid or pid */
};

/* A sum of cycles over the samples that have the latency. */
struct pmu_mem_cycles {
    uint64_t samples, sum;
};

/* Bucket 0 counts latency 0, and bucket n those from 2^(n-1) to 2^n - 1. The last has no upper end. */
#define PMU_MEM_BUCKETS 18

struct pmu_mem_row {
    const struct pmu_mem_value *values; /* in the order of the keys */
    uint64_t samples;
    struct pmu_mem_cycles latency, issue_latency, translation_latency;
    uint64_t p50, p90, p99, max; /* of latency, by nearest rank */
    uint64_t histogram[PMU_MEM_BUCKETS];
};

/* Free the report before closing the recording. */
PMU_API int pmu_mem_report(struct pmu_mem_recording *recording, const struct pmu_mem_report_options *options,
                           struct pmu_mem_report **report, struct pmu_error *error);

PMU_API size_t pmu_mem_report_size(const struct pmu_mem_report *report);

/* Rows go by latency, then samples, largest first. A row lasts until the next call. NULL past the last. */
PMU_API const struct pmu_mem_row *pmu_mem_report_row(struct pmu_mem_report *report, size_t index);

/* All rows together. It has no values. */
PMU_API const struct pmu_mem_row *pmu_mem_report_total(const struct pmu_mem_report *report);

/* Accepts NULL. */
PMU_API void pmu_mem_report_free(struct pmu_mem_report *report);

/* ---- Contended cache lines ---- */

struct pmu_mem_c2c;

struct pmu_mem_c2c_options {
    size_t size;
    unsigned line_size; /* a power of two from 16 to 4096; 0 for the recorded machine's */
    bool all;           /* also the lines with peer loads but no sampled write, or only one sampled thread */
};

struct pmu_mem_traffic {
    uint64_t loads, stores;
    uint64_t writes;       /* stores, and loads that are atomic */
    uint64_t peer_loads;   /* served from another core's cache */
    uint64_t hitm_loads;   /* of those, known to have found the line modified */
    uint64_t remote_loads; /* of those, from another socket */
    uint64_t peer_latency; /* their sum */
};

/* What one instruction did at one offset of a line, in one thread. */
struct pmu_mem_use {
    unsigned offset;
    int32_t pid, tid; /* -1 if unknown */
    int32_t cpu;      /* -1 unless it has to stand in for an unknown thread */
    uint64_t pc;
    struct pmu_mem_names names;
    uint64_t data_offset; /* into names.data, if that is a variable */
    bool is_variable;
    struct pmu_mem_traffic traffic;
};

struct pmu_mem_line {
    uint64_t address; /* in the process of its first use, if several map it */
    bool is_true_sharing;
    size_t threads;
    struct pmu_mem_traffic traffic;
    size_t use_count;
    const struct pmu_mem_use *const *uses; /* by offset, pc and thread */
};

/* Reads the recording twice, so it copies a pipe to a temporary file. Free the result before closing. */
PMU_API int pmu_mem_c2c(struct pmu_mem_recording *recording, const struct pmu_mem_c2c_options *options,
                        struct pmu_mem_c2c **c2c, struct pmu_error *error);

/* Lines go by peer loads, most first. NULL past the last. */
PMU_API const struct pmu_mem_line *pmu_mem_c2c_line(const struct pmu_mem_c2c *c2c, size_t index);

/* Accepts NULL. */
PMU_API void pmu_mem_c2c_free(struct pmu_mem_c2c *c2c);

PMU_END_DECLS

#endif
