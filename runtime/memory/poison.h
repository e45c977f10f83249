/* Tells AddressSanitizer which of an arena's memory is free. Only Ingot's own test builds do, since
 * an app may reuse an arena's buffer without a word to the arena. */
#ifndef INGOT_MEMORY_POISON_H
#define INGOT_MEMORY_POISON_H

#include "formats/base/config.h"

#if HAS_POISON
#include <sanitizer/asan_interface.h>
#define poison(data, bytes) __asan_poison_memory_region(data, bytes)
#define unpoison(data, bytes) __asan_unpoison_memory_region(data, bytes)
#else
#define poison(data, bytes) ((void)(data), (void)(bytes))
#define unpoison(data, bytes) ((void)(data), (void)(bytes))
#endif

#endif
