/* The catalog that the build compiles from data/. */
#ifndef PK_CATALOG_BUILT_IN_H
#define PK_CATALOG_BUILT_IN_H

#include <stddef.h>

extern const unsigned char pk_built_in_catalog[];
extern const size_t pk_built_in_catalog_size;

#endif
