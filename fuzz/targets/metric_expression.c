/* A metric's expression: parsed alone, then compiled and evaluated as a metric of a CPU. */
#include "fuzz.h"

#include "base/memory.h"
#include "catalog/builder.h"

#include <pmukit/metric.h>

static bool make_catalog(const char *expression, void **bytes, size_t *size)
{
    const struct pk_draft drafts[] = {
        {.text = {[PMU_TEXT_NAME] = "a.b"}, .term_count = 1, .terms = {{.name = "event", .value = 1}}},
        {.text = {[PMU_TEXT_NAME] = "other", [PMU_TEXT_EXPRESSION] = "a.b / cycles"},
         .flags = PMU_ENTRY_METRIC},
        {.text =
             {[PMU_TEXT_NAME] = "m", [PMU_TEXT_EXPRESSION] = expression, [PMU_TEXT_THRESHOLD] = "m > other"},
         .flags = PMU_ENTRY_METRIC},
    };
    struct pk_builder *builder = pk_builder_new();
    FUZZ_REQUIRE(builder);
    uint32_t table;
    bool ok = fuzz_ok(pk_builder_add_table(builder, "one", "x86", PK_TABLE_CPU, &table, &fuzz_error)) &&
              fuzz_ok(pk_builder_add_row(builder, 0, "GenuineIntel-6-3C", table, &fuzz_error));
    for (size_t i = 0; ok && i < PK_COUNT(drafts); i++)
        ok = fuzz_ok(pk_builder_add_entry(builder, table, &drafts[i], &fuzz_error));
    ok = ok && fuzz_ok(pk_builder_finish(builder, bytes, size, &fuzz_error));
    pk_builder_free(builder);
    return ok;
}

static void compute(const char *expression)
{
    void *bytes;
    size_t size;
    if (!make_catalog(expression, &bytes, &size))
        return;
    struct pmu_machine *machine = fuzz_open_model("one", bytes, size);
    fuzz_use_metrics(machine, "m");
    pmu_machine_close(machine);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pmu_expr *expr;
    if (!fuzz_ok(pmu_expr_parse((const char *)data, size, &expr, &fuzz_error)))
        return 0;
    const struct pmu_expr_name *name;
    for (size_t i = 0; (name = pmu_expr_name(expr, i)); i++) {
        fuzz_see(name->text);
        FUZZ_REQUIRE(name->offset < size);
    }
    pmu_expr_free(expr);
    char *expression = fuzz_string(data, size);
    compute(expression);
    free(expression);
    return 0;
}
