/* Ingot's converter, as a library: from an ONNX model to a .ingot one. It follows the conventions
 * of ingot.h.
 *
 * All its working memory comes from the arena, counts against that arena's limit, and is given back
 * before a function returns; a result stays until the reset. Other creations in the same arena wait
 * for a conversion, and a reset cancels it. */
#ifndef INGOT_CONVERT_H
#define INGOT_CONVERT_H

#include "ingot.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The passes. Skipping any of them changes speed and rounding, and nothing else. */
enum {
    INGOT_PASS_FOLD = 1,       /* compute what depends only on constants */
    INGOT_PASS_SHAPES = 2,     /* drop shape arithmetic that a reshape can do without */
    INGOT_PASS_FUNCTIONS = 4,  /* recognize layer norm, GELU and SiLU */
    INGOT_PASS_TRANSPOSES = 8, /* keep the channels last between layers */
    INGOT_PASS_LAYERS = 16,    /* fuse scales, biases, residuals and activations into layers */
    INGOT_PASS_PACK = 32,      /* store weights as the kernels read them */
    INGOT_PASS_INTEGERS = 64,  /* compute layers on dequantized tensors in integers */
};

/* Fixes every size of that name. */
typedef struct ingot_dimension {
    const char *name;
    int64_t size;
} ingot_dimension;

/* Makes an input a state, which each run takes from an output of the run before. */
typedef struct ingot_state {
    const char *output;
    const char *input;
} ingot_state;

typedef struct ingot_convert_options {
    const ingot_dimension *dimensions;
    size_t dimension_count;
    const char *const *outputs; /* any tensors of the source, in place of its outputs */
    size_t output_count;
    const ingot_state *states;
    size_t state_count;
    uint32_t allow_custom;   /* unknown operators become custom ones, to be supplied at open */
    uint32_t skipped_passes; /* a set of INGOT_PASS_ */
    const char *folder;      /* for a source in memory: where its external weights are */
    uint64_t cache_bytes;    /* the most that a cache folder may hold; default 1 GiB */
    uint64_t reserved[8];
} ingot_convert_options;

/* A converted model. The arena owns the bytes, and they last until its reset. */
typedef struct ingot_converted {
    const void *data;
    size_t bytes;
    ingot_arena *arena;
    uint64_t generation;
    uint32_t was_cached; /* so nothing was converted */
    uint32_t unused;
    uint64_t reserved[4];
} ingot_converted;

/* The destination appears whole or not at all, and a process that has the old one open goes on
 * undisturbed. A killed conversion leaves one hidden ".NAME.partial" beside it at most, which the
 * next one reclaims. */
INGOT_API ingot_status ingot_convert_file(ingot_arena *, const char *source,
                                          const char *destination, const ingot_convert_options *,
                                          ingot_error *);

/* These two write no file. */
INGOT_API ingot_status ingot_convert_to_memory(ingot_arena *, const char *source,
                                               const ingot_convert_options *, ingot_converted *,
                                               ingot_error *);
INGOT_API ingot_status ingot_convert_memory(ingot_arena *, const void *source, size_t bytes,
                                            const ingot_convert_options *, ingot_converted *,
                                            ingot_error *);

/* Maps the source's entry in a cache folder. It converts first if there is no sound entry for the
 * source's content (external weights included), these options and this converter, and drops the
 * least recently used entries to stay within `.cache_bytes`. Processes may share the folder. It is
 * created if its parent exists, and files that are not the cache's are left alone. */
INGOT_API ingot_status ingot_convert_cached(ingot_arena *, const char *source,
                                            const char *cache_folder, const ingot_convert_options *,
                                            ingot_converted *, ingot_error *);

/* Opens a result, in its arena or a descendant. Unlike ingot_model_from_memory, this is safe
 * against a reset at any moment: once the bytes are gone, it answers INGOT_STALE. */
INGOT_API ingot_status ingot_converted_open(ingot_arena *, const ingot_converted *,
                                            const ingot_model_options *, ingot_model *,
                                            ingot_error *);

#ifdef __cplusplus
}
#endif

#endif
