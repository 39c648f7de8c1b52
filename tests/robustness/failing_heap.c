#include "failing_heap.h"

#include "../fixture.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_long countdown = -1;
static atomic_bool failed;

static bool must_fail(void)
{
    if (countdown < 0 || countdown-- != 0)
        return false;
    errno = ENOMEM;
    failed = true;
    return true;
}

#define WRAP(name, parameters, arguments)                      \
    void *__real_##name parameters, *__wrap_##name parameters; \
    void *__wrap_##name parameters                             \
    {                                                          \
        return must_fail() ? NULL : __real_##name arguments;   \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *text), (text))

void heap_fail_after(long spared)
{
    failed = false;
    countdown = spared;
}

bool heap_has_failed(void)
{
    countdown = -1;
    return failed;
}

void assert_out_of_memory(int status, const struct pmu_error *error)
{
    if (status != PMU_ERR_MEMORY || error->status != status)
        fail_msg("a failed allocation gave status %d: %s", status, error->message);
}
