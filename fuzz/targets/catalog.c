/* A compiled catalog. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_use_catalog(data, size);
    return 0;
}
