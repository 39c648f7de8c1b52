#include <err.h>
#include <perfmon/pfmlib_perf_event.h>

#include "encoder.h"

/* libpfm4 has its tables built in, and takes the CPU from LIBPFM_FORCE_PMU. */
void encoder_open(const char *snapshot, const char *catalog)
{
    (void)snapshot;
    (void)catalog;
    int status = pfm_initialize();
    if (status != PFM_SUCCESS)
        errx(1, "%s", pfm_strerror(status));
}

bool encoder_encode(const char *name)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    return pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) == PFM_SUCCESS;
}
