/* Where a session is in its stream of random numbers. It starts from the caller's seed, and moves
 * on after each run and each turn of a loop, so that no node draws the same numbers twice. */
#ifndef INGOT_CORE_NOISE_H
#define INGOT_CORE_NOISE_H

#include "formats/base/config.h"

/* The SplitMix64 generator: its nth number is the scrambled n * NOISE_STEP. */
#define NOISE_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t noise_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    return (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
}

static inline void noise_advance(uint64_t *place)
{
    if (HAS_OPERATOR(OP_RANDOM))
        *place = noise_scramble(*place + NOISE_STEP);
}

#endif
