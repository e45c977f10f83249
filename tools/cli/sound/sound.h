/* Making a decoded sound an input. */
#ifndef INGOT_SOUND_H
#define INGOT_SOUND_H

#include "tools/cli/data/input_file.h"
#include "tools/cli/sound/resample.h"

/* Gives a sound room for `count` samples, as a block of the program's memory. */
ingot_status allocate_samples(const input_file *file, uint64_t count, sound *clip);

/* Resamples and standardizes as the model says, and releases the samples. */
ingot_status fit_sound(const input_file *file, sound clip, ingot_tensor *tensor);

#endif
