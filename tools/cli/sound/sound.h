/* Sounds as inputs. In a build without a step's library, that step fails and names the package. */
#ifndef INGOT_SOUND_SOUND_H
#define INGOT_SOUND_SOUND_H

#include "tools/cli/data/input_file.h"

typedef struct {
    double *samples; /* of one channel, from -1 to 1; a block of the program's memory */
    size_t count;
    uint32_t rate;
} sound;

/* The reader of a file that has a sound's signature. It takes the next two steps, and standardizes
 * the samples if the model says so. */
file_reader read_sound;

/* Decodes the whole file, and averages its channels. */
ingot_status decode_sound(const input_file *file, sound *clip);

/* Fills `to`, which has its rate, its count and room for that. Silence lies before and after. */
ingot_status resample_sound(const sound *from, const sound *to, ingot_error *error);

#endif
