#include "fuzz.h"

#include <pmukit/import.h>

static void see_finding(const struct pmu_finding *finding, void *context)
{
    (void)context;
    fuzz_see(finding->file);
    FUZZ_REQUIRE(strlen(finding->message) > 0);
}

void fuzz_compile(const char *source, const char *cpu_id)
{
    const struct pmu_machine_options installed = {.size = sizeof installed, .catalog = "none"};
    const struct pmu_compile_options options = {
        .size = sizeof options,
        .cpu_id = cpu_id,
        .check = true,
        .threads = 1,
        .installed = &installed,
        .report = see_finding,
    };
    const struct pmu_compiled *compiled;
    if (fuzz_ok(pmu_compile(&source, 1, &options, &compiled, &fuzz_error))) {
        fuzz_see_number(compiled->size);
        FUZZ_REQUIRE(fuzz_use_catalog(compiled->bytes, compiled->size));
        pmu_compiled_free(compiled);
    }
    fuzz_remove_files();
}
