/* What a lowering sees of a NeuralNetwork's layer, and the tables of lowerings.
 *
 * Core ML's blobs are all floats. Here one stays i64 or bool if that is what made it, until a layer
 * asks for floats. */
#ifndef INGOT_COREML_LAYER_H
#define INGOT_COREML_LAYER_H

#include "formats/coreml/fields.h"
#include "formats/graph/expressions.h"

typedef struct network_scope network_scope;

enum { MOST_LAYER_FIELDS = 40 };

/* What a lowering has asked for. The layer is refused if it has more; see unread.c. */
typedef struct {
    uint32_t fields[MOST_LAYER_FIELDS]; /* of its parameters */
    size_t field_count;
    size_t input_count; /* one past the last */
} layer_reading;

typedef struct {
    model_graph *graph;
    network_scope *scope;
    pb_bytes proto;
    pb_bytes params; /* the message of its kind */
    op_code code;
    graph_value **inputs; /* as they are; their ranks are known */
    size_t input_count;
    graph_value **outputs;
    size_t output_count;
    layer_reading *asked;
} coreml_layer;

/* The kinds, and their fields, that are looked at before any layer is lowered. */
enum { LAYER_PERMUTE = 310, PERMUTE_AXES = 1, LAYER_CUSTOM = 500, CUSTOM_CLASS = 10 };

enum {
    /* It counts its axes from the last, and treats those before the last four alike. So where the
     * first of five has size 1, it gets only the other four, and its outputs get that one back: old
     * networks then come out as the same graphs as new ones. */
    LAYER_TRAILING = 1,
    LAYER_SEQUENTIAL = 2, /* in a rank-5 network, it gives the sequence axis a meaning */
};

typedef struct {
    const char *kind;
    uint32_t field;
    /* Returns output 0, and stores any others. */
    graph_value *(*lower)(coreml_layer *layer);
    op_code code; /* for a lowering that serves several kinds */
    unsigned flags;
} layer_lowering;

/* The row of the field that holds a NeuralNetworkLayer's parameters, or NULL. */
const layer_lowering *find_layer_lowering(pb_bytes layer, pb_field *params);

#define LAYER_INVALID(layer, ...) GRAPH_FAIL((layer)->graph, INGOT_BAD_MODEL, __VA_ARGS__)
#define LAYER_UNSUPPORTED(layer, ...) GRAPH_FAIL((layer)->graph, INGOT_UNSUPPORTED, __VA_ARGS__)

/* An input as it is, or in that type; and as f32, which most want. A missing one is an error. */
graph_value *layer_raw(coreml_layer *layer, size_t index);
graph_value *layer_as(coreml_layer *layer, size_t index, ingot_type type);
graph_value *layer_input(coreml_layer *layer, size_t index);

/* The rank of an input. Less than `least` is an error, and gives that. */
int layer_rank(coreml_layer *layer, size_t index, int least);

/* A field of the layer's own parameters. An absent one is zero, or empty. */
pb_field layer_field(const coreml_layer *layer, uint32_t field);
pb_bytes layer_nth(const coreml_layer *layer, uint32_t field, size_t index);
int32_t layer_int(coreml_layer *layer, uint32_t field);
float layer_float(const coreml_layer *layer, uint32_t field);
bool layer_flag(const coreml_layer *layer, uint32_t field);
pb_bytes layer_part(const coreml_layer *layer, uint32_t field);

/* A file cannot tell 0 from an absent parameter, so 0 often stands for a default. */
float layer_nonzero(const coreml_layer *layer, uint32_t field, float fallback);

/* A height and a width, or else twice the fallback. */
void layer_pair(coreml_layer *layer, uint32_t field, int32_t fallback, int32_t pair[2]);

/* A BorderAmounts: top, bottom, left and right. What it leaves out stays as it is. */
void layer_borders(coreml_layer *layer, pb_bytes borders, int32_t amounts[4]);

/* An enumerator, which must be below `count`. */
uint32_t layer_mode(coreml_layer *layer, uint32_t field, uint32_t count);

/* A repeated integer or bool field of any message: as an i64 vector, or stored, with its length
 * returned. One that does not fit is an error. */
graph_value *layer_list(coreml_layer *layer, pb_bytes message, uint32_t field);
size_t layer_int32s(coreml_layer *layer, pb_bytes message, uint32_t field, int32_t *values,
                    size_t capacity);

/* ---- unread.c -------------------------------------------------------------------------------- */

/* Notes that a field is asked for, if `message` is the layer's parameters. The functions above do
 * so themselves. */
void layer_ask(const coreml_layer *layer, pb_bytes message, uint32_t field);

/* Once a layer of that kind is lowered, fails if it has an input or a parameter that was not asked
 * for, and that might change the result. */
void refuse_unread_in_layer(const coreml_layer *layer, const char *kind);

/* ---- weights.c ------------------------------------------------------------------------------- */

/* A WeightParams in any of its codings, as an f32 constant of that shape; NULL if it is empty. The
 * scales of linear quantization go along `channel_axis`. */
graph_value *layer_weights(coreml_layer *layer, pb_bytes weights, const tensor_shape *shape,
                           int channel_axis);

/* The same for weights that must be there. */
graph_value *layer_needed_weights(coreml_layer *layer, pb_bytes weights, const tensor_shape *shape,
                                  int channel_axis);

/* All that it holds, as a vector; u8 for raw bytes that are not quantized. */
graph_value *layer_weight_vector(coreml_layer *layer, pb_bytes weights);

/* ---- Blobs that stand for integers or scalars, which a NeuralNetwork lacks ------------------- */

/* An input that lists sizes or positions, as an i64 vector. */
graph_value *layer_integers(coreml_layer *layer, size_t index);

/* That input if it is there, and otherwise the layer's own repeated field. */
graph_value *layer_integers_or(coreml_layer *layer, size_t index, uint32_t field);

/* That input as an i64 or an f32 if it is there, and otherwise the layer's own field. */
graph_value *layer_int_or(coreml_layer *layer, size_t index, uint32_t field);
graph_value *layer_float_or(coreml_layer *layer, size_t index, uint32_t field);

/* Casts blobs to one type. It is i64 where sizes meet whole constants, so that they keep their
 * symbols. */
value_list unify_blobs(model_graph *graph, graph_value **blobs, size_t count);

/* All the inputs, cast so. */
value_list layer_all_inputs(coreml_layer *layer);

/* A scalar becomes a vector of length 1. */
graph_value *as_blob(model_graph *graph, graph_value *x);

#endif
