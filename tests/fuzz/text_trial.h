/* Putting an embedder through all that an app would do with it. */
#ifndef INGOT_TEXT_TRIAL_H
#define INGOT_TEXT_TRIAL_H

#include "runtime/ingot.h"

/* Tokenizes and embeds a few texts. The result is that of opening the model as an embedder. */
ingot_status text_trial_run(const void *data, size_t bytes, ingot_error *error);

#endif
