/* Filling struct pmu_error. Every function accepts a NULL error. */
#ifndef PK_BASE_ERROR_H
#define PK_BASE_ERROR_H

#include <errno.h>
#include <pmukit/error.h>

#define PK_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Returns from the caller with the value of `call`, unless that is 0. */
#define PK_TRY(call)                \
    do {                            \
        int pk_try_status = (call); \
        if (pk_try_status != 0)     \
            return pk_try_status;   \
    } while (0)

void pk_error_set(struct pmu_error *error, int status, const char *format, ...) PK_PRINTF(3, 4);
void pk_error_set_system(struct pmu_error *error, int number, const char *format, ...) PK_PRINTF(3, 4);

/* These yield the status. They are macros so that static analysis sees that it is not 0. */
#define pk_fail(error, status, ...) (pk_error_set((error), (status), __VA_ARGS__), (status))
#define pk_fail_memory(error) pk_fail((error), PMU_ERR_MEMORY, "out of memory")

/* Appends ": " and the text of errno. */
#define pk_fail_errno(error, ...) (pk_error_set_system((error), errno, __VA_ARGS__), PMU_ERR_SYSTEM)

/* These add to an error that is already set. */
void pk_error_hint(struct pmu_error *error, const char *format, ...) PK_PRINTF(2, 3);
void pk_error_prefix(struct pmu_error *error, const char *format, ...) PK_PRINTF(2, 3);
void pk_error_place(struct pmu_error *error, size_t offset, size_t length);

/*
 * Copies a caller's option struct, which starts with its size and may be NULL. Fields that the caller lacks
 * become zero; fields that only the caller has must be zero.
 */
int pk_copy_options(void *ours, size_t our_size, const void *theirs, struct pmu_error *error);

#endif
