#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *pmu_version(void)
{
    return PK_VERSION;
}

static PK_PRINTF(3, 0) void set(struct pmu_error *error, int status, const char *format, va_list arguments)
{
    error->status = status;
    error->system_error = 0;
    error->offset = error->length = 0;
    error->hint[0] = '\0';
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

void pk_error_set(struct pmu_error *error, int status, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    set(error, status, format, arguments);
    va_end(arguments);
}

void pk_error_set_system(struct pmu_error *error, int number, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    set(error, PMU_ERR_SYSTEM, format, arguments);
    va_end(arguments);
    error->system_error = number;
    struct pk_text text = {error->message, sizeof error->message, strlen(error->message)};
    errno = number;
    pk_text_printf(&text, ": %m");
}

void pk_error_hint(struct pmu_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

void pk_error_prefix(struct pmu_error *error, const char *format, ...)
{
    if (!error)
        return;
    char cause[sizeof error->message];
    memcpy(cause, error->message, sizeof cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    struct pk_text text = {error->message, sizeof error->message, strlen(error->message)};
    pk_text_printf(&text, ": %s", cause);
}

void pk_error_place(struct pmu_error *error, size_t offset, size_t length)
{
    if (!error)
        return;
    error->offset = offset;
    error->length = length ? length : 1;
}

int pk_copy_options(void *ours, size_t our_size, const void *theirs, struct pmu_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return 0;
    size_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    if (their_size < sizeof their_size)
        return pk_fail(error, PMU_ERR_ARGUMENT, "the options' size field is not set");
    for (size_t i = our_size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return pk_fail(error, PMU_ERR_UNSUPPORTED, "an option is newer than pmukit %s", PK_VERSION);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return 0;
}
