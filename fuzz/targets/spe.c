/* A bare Arm SPE byte stream. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_read_recording(data, size, true);
    return 0;
}
