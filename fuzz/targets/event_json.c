/* An event file of Linux's, Intel's or Arm's. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write("events.json", data, size);
    fuzz_compile("events.json", "GenuineIntel-6-3C");
    return 0;
}
