/*
 * The layout of perf.data, for its reader and its writer. Records below type 64 are the kernel's, in
 * <linux/perf_event.h>. Numbers are in the byte order of the machine that recorded.
 *
 * A file:  header, attrs and their ids, records, one section for each feature bit, the features.
 * A pipe:  magic and size alone, then records; attrs and features travel as records too.
 */
#ifndef PK_MEM_FORMAT_H
#define PK_MEM_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PK_PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" when little-endian */
#define PK_PERF_PIPE_HEADER_SIZE 16
#define PK_PERF_FEATURE_BITS 256
#define PK_PERF_STRING_ALIGN 64 /* A feature's string is a 32-bit size, then text padded to this. */

struct pk_perf_section {
    uint64_t offset;
    uint64_t size;
};

struct pk_perf_header {
    uint64_t magic;
    uint64_t size;
    uint64_t attr_size; /* A perf_event_attr and the section that lists its ids. */
    struct pk_perf_section attrs;
    struct pk_perf_section data; /* The size is 0 until the recording is finished. */
    struct pk_perf_section event_types;
    uint64_t features[PK_PERF_FEATURE_BITS / 64];
};

enum pk_perf_record_type {
    PK_RECORD_ATTR = 64,
    PK_RECORD_EVENT_TYPE = 65,
    PK_RECORD_TRACING_DATA = 66,
    PK_RECORD_BUILD_ID = 67,
    PK_RECORD_FINISHED_ROUND = 68,
    PK_RECORD_ID_INDEX = 69,
    PK_RECORD_AUXTRACE_INFO = 70,
    PK_RECORD_AUXTRACE = 71,
    PK_RECORD_EVENT_UPDATE = 78,
    PK_RECORD_TIME_CONV = 79,
    PK_RECORD_FEATURE = 80,
    PK_RECORD_COMPRESSED = 81,
    PK_RECORD_FINISHED_INIT = 82,
    PK_RECORD_COMPRESSED2 = 83,
};

enum pk_perf_feature {
    PK_FEATURE_BUILD_ID = 2,
    PK_FEATURE_HOSTNAME = 3,
    PK_FEATURE_OSRELEASE = 4,
    PK_FEATURE_VERSION = 5,
    PK_FEATURE_ARCH = 6,
    PK_FEATURE_NRCPUS = 7,
    PK_FEATURE_CPUDESC = 8,
    PK_FEATURE_CPUID = 9,
    PK_FEATURE_TOTAL_MEM = 10,
    PK_FEATURE_CMDLINE = 11,
    PK_FEATURE_EVENT_DESC = 12,
    PK_FEATURE_NUMA_TOPOLOGY = 14,
    PK_FEATURE_PMU_MAPPINGS = 16,
    PK_FEATURE_AUXTRACE = 18,
    PK_FEATURE_DIR_FORMAT = 24,
    PK_FEATURE_LINE_SIZE = 34,
};

#define PK_BUILD_ID_MAX 20
#define PK_MISC_BUILD_ID_SIZE (1U << 15) /* In header.misc: id_size is valid. */

/* A record, and an item of the feature. The padded file name follows. */
struct pk_perf_build_id {
    struct perf_event_header header;
    int32_t pid;
    uint8_t id[PK_BUILD_ID_MAX];
    uint8_t id_size;
    uint8_t reserved[3];
};

/* time = zero + ticks * mult >> shift. Before Linux 5.10 the record ended after `zero`. */
struct pk_perf_time_conv {
    struct perf_event_header header;
    uint64_t shift;
    uint64_t mult;
    uint64_t zero;
    uint64_t cycles;
    uint64_t mask;
    uint8_t has_zero;
    uint8_t is_short; /* The counter wraps: ticks are first taken relative to `cycles`, under `mask`. */
    uint8_t reserved[6];
};

/* `size` bytes of trace follow, padded to 8 and not counted in header.size. */
struct pk_perf_auxtrace {
    struct perf_event_header header;
    uint64_t size;
    uint64_t offset; /* Position in the ring's stream. */
    uint64_t reference;
    uint32_t ring;
    int32_t tid; /* -1 for a CPU's ring. */
    int32_t cpu; /* -1 for a thread's ring. */
    uint32_t reserved;
};

#define PK_AUXTRACE_ARM_SPE 4

/* 64-bit words follow: for SPE, two (version 1), or a pk_spe_info and a pk_spe_cpu_info for each CPU. */
struct pk_perf_auxtrace_info {
    struct perf_event_header header;
    uint32_t type;
    uint32_t reserved;
};

#define PK_SPE_INFO_V1_SIZE 16
#define PK_SPE_INFO_VERSION 2
#define PK_SPE_CPU_MAGIC UINT64_C(0x1010101010101010)

struct pk_spe_info {
    uint64_t version;
    uint64_t words; /* Of this struct. */
    uint64_t pmu_type;
    uint64_t cpu_count;
};

struct pk_spe_cpu_info {
    uint64_t magic;
    uint64_t cpu;
    uint64_t parameter_count; /* Words after this one. */
    uint64_t midr;
    uint64_t pmu_type;
    uint64_t min_interval;
    uint64_t event_filter;
};

#endif
