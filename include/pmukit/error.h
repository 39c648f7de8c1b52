/* How calls fail. */
#ifndef PMUKIT_ERROR_H
#define PMUKIT_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMU_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define PMU_BEGIN_DECLS extern "C" {
#define PMU_END_DECLS }
#else
#define PMU_BEGIN_DECLS
#define PMU_END_DECLS
#endif

PMU_BEGIN_DECLS

enum pmu_status {
    PMU_OK = 0,
    PMU_ERR_MEMORY = -1,       /* an allocation failed */
    PMU_ERR_SYSTEM = -2,       /* a system call failed; see pmu_error.system_error */
    PMU_ERR_ARGUMENT = -3,     /* the caller broke the call's rules */
    PMU_ERR_SYNTAX = -4,       /* text that does not parse */
    PMU_ERR_FORMAT = -5,       /* a file that is damaged or of another kind */
    PMU_ERR_LIMIT = -6,        /* input past a stated limit */
    PMU_ERR_RANGE = -7,        /* a value that its field cannot hold */
    PMU_ERR_UNKNOWN_NAME = -8, /* no CPU has this event, metric or term */
    PMU_ERR_OTHER_CPU = -9,    /* only other CPUs have it */
    PMU_ERR_NO_PMU = -10,      /* its PMU is absent here */
    PMU_ERR_UNKNOWN_CPU = -11, /* the catalogs do not know the CPU */
    PMU_ERR_UNSUPPORTED = -12, /* this machine or kernel cannot do it */
    PMU_ERR_PERMISSION = -13,  /* more privilege is needed */
};

/* Filled on failure only. The texts may quote the input, so escape them as you would the input. */
struct pmu_error {
    int status;        /* enum pmu_status */
    int system_error;  /* errno, or 0 */
    size_t offset;     /* the place at fault in the string that was passed in, in bytes */
    size_t length;     /* 0 if there is no such place */
    char message[512]; /* the cause, with file and line where there is one */
    char hint[512];    /* the fix, or "" */
};

/* The library's version, such as "0.1.0". */
PMU_API const char *pmu_version(void);

PMU_END_DECLS

#endif
