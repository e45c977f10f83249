/* Assertions, for what only a bug in Ingot could make false. Bad input is an error instead; see
 * report.h. They are checked in test builds alone, since the library never aborts. */
#ifndef INGOT_BASE_INVARIANT_H
#define INGOT_BASE_INVARIANT_H

#include "formats/base/config.h"

#if HAS_ASSERTIONS
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
