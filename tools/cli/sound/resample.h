/* Changing a sound's sample rate. */
#ifndef INGOT_SOUND_RESAMPLE_H
#define INGOT_SOUND_RESAMPLE_H

#include "runtime/memory/arena.h"

typedef struct {
    double *samples; /* of one channel, from -1 to 1 */
    size_t count;
    uint32_t rate;
} sound;

/* How many samples a sound has at another rate. */
uint64_t resampled_count(const sound *from, uint32_t rate);

/* Fills `to`, which has its rate and that count, by a sinc filter under a Kaiser window. Silence
 * is taken to lie before and after. `memory` is for the filter. */
ingot_status resample(arena_call *memory, const sound *from, const sound *to);

#endif
