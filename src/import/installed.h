/* What a source takes from outside itself: from the folders above it, and from the installed catalogs. */
#ifndef PK_IMPORT_INSTALLED_H
#define PK_IMPORT_INSTALLED_H

#include "catalog/catalog.h"
#include "import/assemble.h"

struct pk_compiler {
    struct pk_job job;
    struct pmu_machine_options installed;
    bool used_cpu_id;

    /* Loaded on first use. */
    struct pmu_machine *machine;
    PK_VECTOR(struct pk_catalog) catalogs;
    PK_VECTOR(struct pk_input) parent_files;
    struct pk_standards parent_standards;
    size_t parents_of_table_plus_one;
};

void pk_compiler_free(struct pk_compiler *compiler);

/* Looks in the JSON files of the folders above the input's, then in the installed catalogs. */
pk_resolver pk_resolve_outside;

/* Gets the id of a CPU that the installed catalogs know by this name, or NULL. */
int pk_installed_cpu_id(struct pk_compiler *compiler, const char *name, const char **id,
                        struct pmu_error *error);

/*
 * Adds a table called `name` for `cpu`, which is an id, a pattern or a known CPU's name. For any other `cpu`
 * it adds nothing and returns PK_NO_SUCH_CPU.
 */
enum {
    PK_NO_SUCH_CPU = 1
};
int pk_plan_cpu(struct pk_compiler *compiler, const char *name, const char *cpu, struct pmu_error *error);

/* The same for the caller's choice of CPU, which may be an id of any shape. */
int pk_plan_chosen_cpu(struct pk_compiler *compiler, const char *name, struct pmu_error *error);

#endif
