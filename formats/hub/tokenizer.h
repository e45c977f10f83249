/* Bakes a tokenizer.json into the tables that runtime/text reads. */
#ifndef INGOT_HUB_TOKENIZER_H
#define INGOT_HUB_TOKENIZER_H

#include "formats/graph/graph.h"
#include "formats/wire/json.h"

typedef struct {
    const json_value *tokenizer; /* tokenizer.json */
    /* tokenizer_config.json, or absent. As in `transformers`, its do_lower_case, strip_accents,
     * tokenize_chinese_chars and add_prefix_space win over the components that have them. */
    const json_value *settings;
    bool lowercases_first;
} tokenizer_source;

typedef struct {
    graph_value *tables;    /* a constant u8 vector */
    const char *kind;       /* "WordPiece", "Unigram" or "BPE" */
    uint32_t id_count;      /* the largest id, plus one */
    uint32_t special_count; /* the ids that the template adds to a text */
    uint32_t unknown;       /* the id, or UINT32_MAX */
    uint32_t median_length; /* of the tokens as written, added ones too, in code points; floored */
} baked_tokenizer;

/* Its padding and truncation are left to the caller. Failures go to the graph; a component that is
 * not supported is named. */
baked_tokenizer bake_tokenizer(model_graph *graph, const tokenizer_source *source);

#endif
