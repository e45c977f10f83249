/* Scoring one vector against another. `kind` is an INGOT_SIMILARITY_. */
#ifndef INGOT_EMBED_SIMILARITY_H
#define INGOT_EMBED_SIMILARITY_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t kind;
    const float *vector;
    size_t width;
    double length;
} vector_scorer;

vector_scorer scorer_for(uint32_t kind, const float *vector, size_t width);

/* More is closer, and it is never NaN. The cosine with a vector of zeros is 0. */
float score_vector(const vector_scorer *scorer, const float *other);

/* As sentence-transformers calls it. */
const char *similarity_name(uint32_t kind);

#endif
