/* When a result counts as the expected one. */
#ifndef COMPARE_H
#define COMPARE_H

#include "script.h"

/* Reads a tensor, and fails unless `actual` has its type, shape and elements. An f32 or f64 may be
 * off by 1e-4 of the largest finite one that is expected; all else must have the same bits. */
void compare_with_script(script *, const ingot_tensor *actual);

#endif
