/* A small model may honestly ask for hours of work. The watchdog cancels it, by a reset. */
#ifndef INGOT_WATCHDOG_H
#define INGOT_WATCHDOG_H

#include <stdbool.h>

#include "runtime/ingot.h"

/* Between these two calls the arena may be reset, so nothing but Ingot may read its memory. The
 * second tells whether it was. */
void watchdog_start(ingot_arena *arena);
bool watchdog_stop(void);

#endif
