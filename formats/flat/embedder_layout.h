/* The record that makes a model a text embedder: how a text becomes ids, and ids a vector. */
#ifndef INGOT_EMBEDDER_LAYOUT_H
#define INGOT_EMBEDDER_LAYOUT_H

#include <stdint.h>

enum {
    EMBEDDER_ADDS_SPECIAL = 1,      /* the tokens of the tokenizer's template */
    EMBEDDER_DROPS_LAST = 2,        /* the dropped id counts against the limit */
    EMBEDDER_SKIPS_PROMPT = 4,      /* its tokens are not pooled */
    EMBEDDER_NORMALIZES = 8,        /* last of all */
    EMBEDDER_RUNS_ALONE = 16,       /* the network cannot keep several texts apart */
    EMBEDDER_NORMALIZES_UNCUT = 32, /* before `dimensions` cuts the vector */
    EMBEDDER_KNOWN_FLAGS = 63,
};

enum {
    POOL_NONE,
    POOL_FIRST,
    POOL_MAX,
    POOL_MEAN,
    POOL_ROOT_MEAN,
    POOL_WEIGHTED_MEAN,
    POOL_LAST,
    POOL_COUNT
};

enum { ROLE_IDS, ROLE_MASK, ROLE_TYPES, ROLE_POSITIONS, ROLE_COUNT };

enum { EMBEDDER_MOST_LAYERS = 3 };

enum {
    EMBEDDER_TOKENIZER, /* u8: see tokenizer_layout.h */
    EMBEDDER_ROWS,      /* a static model's table; without one, the network runs */
    EMBEDDER_MAPPING,   /* i32: each id's row, if that is not the id itself */
    EMBEDDER_WEIGHTS,   /* f32: each id's factor */
    /* Layers after the pooling, each a matrix f32[outputs,inputs] and then a bias. */
    EMBEDDER_LAYERS,
    EMBEDDER_TABLE_COUNT = EMBEDDER_LAYERS + 2 * EMBEDDER_MOST_LAYERS
};

typedef struct {
    uint64_t space;
    uint32_t flags;
    uint32_t prompt; /* a string */
    uint32_t query_prompt;
    uint32_t max_characters;     /* code points, before tokenizing; 0: no limit */
    uint32_t max_tokens;         /* 0: no limit */
    uint32_t dropped;            /* an id, or FLAT_ABSENT */
    uint32_t inputs[ROLE_COUNT]; /* the network's input for each, or FLAT_ABSENT */
    uint32_t output;             /* f32[texts,tokens,width], or with no pooling f32[texts,width] */
    uint32_t width;
    uint8_t pooling[8];   /* each mode up to the first POOL_NONE adds a stretch to the vector */
    uint32_t tanh_layers; /* a bit for each layer that ends in tanh */
    uint32_t dimensions;  /* the leading ones that are kept */
    uint32_t tables[EMBEDDER_TABLE_COUNT]; /* constants, by their tensor numbers; or FLAT_ABSENT */
    uint32_t similarity;                   /* INGOT_SIMILARITY_ */
    uint32_t reserved[3];
} flat_embedder;

_Static_assert(sizeof(flat_embedder) == 128, "the record has no padding");

#endif
