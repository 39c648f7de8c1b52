/* A platform event list. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write("events.txt", data, size);
    fuzz_compile("events.txt", "GenuineIntel-6-3C");
    return 0;
}
