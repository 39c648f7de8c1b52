/* Parsing a JSON file one entry at a time, which keeps memory small and gives each entry its line. */
#ifndef PK_IMPORT_JSON_STREAM_H
#define PK_IMPORT_JSON_STREAM_H

#include "import/job.h"

#include <json-c/json_object.h>

/* `key` is NULL for an entry. The value is freed on return. An error gets the file and line put before it. */
typedef int pk_json_visitor(void *context, const char *key, struct json_object *value, unsigned line,
                            struct pmu_error *error);

/* Visits the entries of a top-level list, or the members of a top-level object and its "Events" as entries.
 */
int pk_json_stream(struct pk_input *input, pk_json_visitor *visit, void *context, struct pmu_error *error);

/* Gets a string, number or boolean as trimmed text, which is NULL for null and for "". */
int pk_json_text(const char *key, struct json_object *value, struct pk_span *text, struct pmu_error *error);

#endif
