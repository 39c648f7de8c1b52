/* mapfile.csv, in Linux's form or Intel's, beside the folders and files that the seeds name. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char events[] = "[{\"EventName\": \"A.B\", \"EventCode\": \"0x11\"}]";
    fuzz_write("tree/one/events.json", events, strlen(events));
    fuzz_write("tree/acme/two/two_core.json", events, strlen(events));
    fuzz_write("tree/mapfile.csv", data, size);
    fuzz_compile("tree", NULL);
    return 0;
}
