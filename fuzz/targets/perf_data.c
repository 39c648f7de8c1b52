/* A perf.data file or pipe. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_read_recording(data, size, false);
    return 0;
}
