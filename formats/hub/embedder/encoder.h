/* The graph of a BERT-family encoder, from its config.json and its weights. */
#ifndef INGOT_EMBEDDER_ENCODER_H
#define INGOT_EMBEDDER_ENCODER_H

#include "formats/hub/safetensors.h"
#include "formats/wire/json.h"

/* Whether build_encoder knows the config's model_type. */
bool encoder_is_known(const json_value *config);

/* The most tokens that the position table holds, for any model_type; 0 if the config does not tell.
 */
int64_t encoder_positions(const json_value *config);

/* Fills an empty graph. Its inputs are input_ids, attention_mask, and token_type_ids where the
 * family uses them, all i64[batch,tokens] with the same two symbols; its output is
 * last_hidden_state, in f32. */
void build_encoder(model_graph *graph, const json_value *config, const weight_set *weights);

#endif
