/* How far apart two spellings are. */
#ifndef PK_BASE_DISTANCE_H
#define PK_BASE_DISTANCE_H

#include <stddef.h>

/*
 * The insertions, deletions, replacements and swaps of neighbours that turn one text into the other, in any
 * letter case. Returns `limit` + 1 if it is more than that, or if `right` has over 255 bytes.
 */
unsigned pk_edit_distance(const char *left, size_t left_length, const char *right, size_t right_length,
                          unsigned limit);

#endif
