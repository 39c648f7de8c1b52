/* Passing what the files hold to the catalog writer, with references resolved. */
#ifndef PK_IMPORT_ASSEMBLE_H
#define PK_IMPORT_ASSEMBLE_H

#include "import/job.h"

/* Entries that others can refer to by name. They must outlive it. A zeroed one is empty. */
struct pk_standards {
    PK_VECTOR(const struct pk_item *) items;
    struct pk_index by_name;
};

int pk_standards_add(struct pk_standards *standards, const struct pk_item *item, struct pmu_error *error);

/* The first that was added with this name, or NULL. */
const struct pk_item *pk_standards_find(const struct pk_standards *standards, const char *name);
void pk_standards_free(struct pk_standards *standards);

struct pk_assembly {
    struct pk_job *job;
    struct pk_builder *builder;
    uint32_t *stored; /* each planned table's number in the catalog */
    struct pk_standards standards;
    const struct pk_job_table *standard_table; /* that those are from */
};

/* Adds the tables and rows. Call pk_assembly_free whatever this returns. */
int pk_assembly_start(struct pk_assembly *assembly, struct pk_job *job, struct pmu_error *error);

/* Takes the files in the plan's order, and frees those that are needed no more. */
int pk_assembly_add(struct pk_assembly *assembly, struct pk_input *input, struct pmu_error *error);

int pk_assembly_finish(struct pk_assembly *assembly, struct pmu_error *error);
void pk_assembly_free(struct pk_assembly *assembly);

#endif
