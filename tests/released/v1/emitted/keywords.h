/* Written by `ingot convert`. Do not edit. */
#ifndef KEYWORDS_MODEL_H
#define KEYWORDS_MODEL_H

#include "ingot.h"

#define KEYWORDS_MODEL_BYTES 2984

#ifdef __cplusplus
extern "C" {
#endif
extern const unsigned char keywords_model[KEYWORDS_MODEL_BYTES];
#ifdef __cplusplus
}
#endif

/* An INGOT_ALIGNED buffer of this size holds the arena, the model, one session and the outputs.
 * A session that is lent a workspace needs that much less. */
#define KEYWORDS_ARENA_BYTES \
    (INGOT_EMPTY_BYTES(sizeof(void *)) + INGOT_MODEL_BYTES(sizeof(void *)) + \
     INGOT_SESSION_BYTES(sizeof(void *), 1, 5, 0, 0) + 0 + KEYWORDS_WORKSPACE_BYTES)
#define KEYWORDS_WORKSPACE_BYTES 576
#define KEYWORDS_MULTIPLY_ADDS 5244

/* The inputs and outputs, by position. A _TENSOR initializes an ingot_tensor. An integer q
 * with a scale stands for (q - _ZERO_POINT) * _SCALE. */

#define KEYWORDS_INPUT0_NAME "t0"
#define KEYWORDS_INPUT0_TYPE INGOT_I8
#define KEYWORDS_INPUT0_RANK 4
#define KEYWORDS_INPUT0_SHAPE {1, 8, 5, 1}
#define KEYWORDS_INPUT0_COUNT 40
#define KEYWORDS_INPUT0_BYTES 40
#define KEYWORDS_INPUT0_SCALE 3.55631523e-02f
#define KEYWORDS_INPUT0_ZERO_POINT (-3)
#define KEYWORDS_INPUT0_TENSOR(data) {KEYWORDS_INPUT0_NAME, KEYWORDS_INPUT0_TYPE, KEYWORDS_INPUT0_RANK, KEYWORDS_INPUT0_SHAPE, \
    (data), KEYWORDS_INPUT0_BYTES, NULL, 0, 0, {0}}

#define KEYWORDS_OUTPUT0_NAME "t13"
#define KEYWORDS_OUTPUT0_TYPE INGOT_I8
#define KEYWORDS_OUTPUT0_RANK 2
#define KEYWORDS_OUTPUT0_SHAPE {1, 6}
#define KEYWORDS_OUTPUT0_COUNT 6
#define KEYWORDS_OUTPUT0_BYTES 6
#define KEYWORDS_OUTPUT0_SCALE 3.90625000e-03f
#define KEYWORDS_OUTPUT0_ZERO_POINT (-128)

#endif
