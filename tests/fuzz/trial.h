/* Putting a converted model through all that an app would do with it. */
#ifndef INGOT_TRIAL_H
#define INGOT_TRIAL_H

#include "runtime/ingot.h"

/* An arena with a limit of some tens of megabytes. */
ingot_arena *trial_arena(void);

/* Opens and describes the model, and runs it on invented inputs, with a stand-in for its custom
 * operators. The result is that of opening it. */
ingot_status trial_run(const void *data, size_t bytes, ingot_error *error);

/* Converts a source, whose other files are in `folder`, if that is not NULL. What comes of it must
 * open, and is then run. */
void trial_convert(const void *source, size_t bytes, const char *folder);

#endif
