/* Refuses what a lowering has passed over, so that no setting is lost in silence. */
#include <string.h>

#include "formats/tflite/subgraph.h"
#include "formats/wire/flexbuffer.h"

#define FIELD(place) (1U << (place))

/* An operator whose options have fields. Those of the others must be empty. */
typedef struct {
    tflite_builtin builtin;
    uint16_t kind; /* in the schema's union */
    uint8_t idle;  /* the fields that may go unread */
} options_form;

/* A field is idle if it repeats what the tensors declare, if it is for a case that the lowering has
 * ruled out, or if it only tells how to approximate: LiteRT may round a float input to int8
 * (asymmetric_quantize_inputs), and shift where it would multiply (pot_scale_int16). */
static const options_form forms[] = {
    {BUILTIN_ADD, 11, FIELD(1)},     /* pot_scale_int16 */
    {BUILTIN_ARG_MAX, 40, FIELD(0)}, /* output_type */
    {BUILTIN_ARG_MIN, 57, FIELD(0)}, /* output_type */
    {BUILTIN_AVERAGE_POOL_2D, 5, 0},
    {BUILTIN_BATCH_MATMUL, 101, FIELD(2)}, /* asymmetric_quantize_inputs */
    {BUILTIN_CALL_ONCE, 103, 0},
    {BUILTIN_CAST, 37, FIELD(0) | FIELD(1)}, /* the two types */
    {BUILTIN_CONCATENATION, 10, 0},
    {BUILTIN_CONV_2D, 1, FIELD(TFL_CONV_BIAS_TYPE)},
    {BUILTIN_CONV_3D, 106, 0},
    {BUILTIN_CONV_3D_TRANSPOSE, 106, 0},
    {BUILTIN_CUMSUM, 102, 0},
    {BUILTIN_DEPTHWISE_CONV_2D, 2, FIELD(3)}, /* depth_multiplier */
    {BUILTIN_DEPTH_TO_SPACE, 94, 0},
    {BUILTIN_DIV, 29, 0},
    /* asymmetric_quantize_inputs */
    {BUILTIN_FULLY_CONNECTED, 8, FIELD(3) | FIELD(TFL_DENSE_BIAS_TYPE)},
    {BUILTIN_GATHER, 23, 0},
    {BUILTIN_GELU, 116, 0},
    {BUILTIN_IF, 92, 0},
    {BUILTIN_L2_NORMALIZATION, 12, 0},
    {BUILTIN_L2_POOL_2D, 5, 0},
    {BUILTIN_LEAKY_RELU, 75, 0},
    {BUILTIN_LOCAL_RESPONSE_NORMALIZATION, 13, 0},
    /* asymmetric_quantize_inputs */
    {BUILTIN_LSTM, 14, FIELD(4) | FIELD(TFL_LSTM_PROJECTION_CLIP)},
    {BUILTIN_MAX_POOL_2D, 5, 0},
    {BUILTIN_MEAN, 27, 0},
    {BUILTIN_MIRROR_PAD, 77, 0},
    {BUILTIN_MUL, 21, 0},
    {BUILTIN_ONE_HOT, 61, 0},
    {BUILTIN_PACK, 59, FIELD(0)}, /* values_count */
    {BUILTIN_REDUCE_ALL, 27, 0},
    {BUILTIN_REDUCE_ANY, 27, 0},
    {BUILTIN_REDUCE_MAX, 27, 0},
    {BUILTIN_REDUCE_MIN, 27, 0},
    {BUILTIN_REDUCE_PROD, 27, 0},
    {BUILTIN_RESHAPE, 17, FIELD(0)},                    /* new_shape, where an input has it */
    {BUILTIN_RESIZE_BILINEAR, 15, FIELD(0) | FIELD(1)}, /* the deprecated sizes */
    {BUILTIN_RESIZE_NEAREST_NEIGHBOR, 74, 0},
    {BUILTIN_REVERSE_SEQUENCE, 87, 0},
    {BUILTIN_RNN, 7, FIELD(1)},    /* asymmetric_quantize_inputs */
    {BUILTIN_SHAPE, 55, FIELD(0)}, /* out_type */
    {BUILTIN_SOFTMAX, 9, 0},
    {BUILTIN_SPACE_TO_DEPTH, 19, 0},
    {BUILTIN_SPLIT, 35, FIELD(0)},   /* num_splits */
    {BUILTIN_SPLIT_V, 79, FIELD(0)}, /* num_splits */
    {BUILTIN_SQUEEZE, 30, 0},
    /* Its name, attributes and version, all of which its subgraph spells out. */
    {BUILTIN_STABLEHLO_COMPOSITE, TFL_LATER_KINDS + 21, FIELD(0) | FIELD(2) | FIELD(3) | FIELD(4)},
    {BUILTIN_STRIDED_SLICE, 32, 0},
    {BUILTIN_SUB, 28, FIELD(1)}, /* pot_scale_int16 */
    {BUILTIN_SUM, 27, 0},
    {BUILTIN_SVDF, 6, FIELD(2)}, /* asymmetric_quantize_inputs */
    {BUILTIN_TRANSPOSE_CONV, 49, FIELD(TFL_TRANSPOSED_BIAS_TYPE)},
    /* asymmetric_quantize_inputs */
    {BUILTIN_UNIDIRECTIONAL_SEQUENCE_LSTM, 71, FIELD(4) | FIELD(TFL_LSTM_PROJECTION_CLIP)},
    {BUILTIN_UNIDIRECTIONAL_SEQUENCE_RNN, 31, FIELD(2)}, /* asymmetric_quantize_inputs */
    {BUILTIN_UNPACK, 64, FIELD(0)},                      /* num */
    {BUILTIN_VAR_HANDLE, 111, 0},
    {BUILTIN_WHILE, 93, 0},
};

static options_form form_of(const tflite_operator *op)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].builtin == op->builtin)
            return forms[i];
    return (options_form){0};
}

void tflite_check_options_kind(tflite_node *node)
{
    unsigned own = form_of(node->source).kind;
    unsigned given = node->source->options_kind;
    unsigned field = 0;

    if (own && given != own && fb_find_unknown(node->options, 0, &field))
        (void)TFLITE_INVALID(node, "its options are of kind %u, which is another operator's",
                             given % TFL_LATER_KINDS);
}

void tflite_refuse_unread(tflite_node *node)
{
    const tflite_operator *op = node->source;
    unsigned field = 0;

    for (size_t i = *node->inputs_asked; i < node->input_count; i++)
        if (node->inputs[i])
            (void)TFLITE_UNSUPPORTED(node, "input %zu, \"%s\", is one more than it takes", i,
                                     tflite_input_tensor(node, i)->name);
    if (fb_find_unknown(op->table, FIELD(TFL_OPERATOR_FIELDS) - 1, &field))
        (void)TFLITE_UNSUPPORTED(node, "it sets field %u, which is not supported", field);
    if (!fb_find_unknown(op->options, *op->options.asked | form_of(op).idle, &field))
        return;
    if (op->builtin == BUILTIN_FULLY_CONNECTED && field == TFL_DENSE_SPEC)
        (void)TFLITE_UNSUPPORTED(node, "its option quant_spec is not supported");
    else
        (void)TFLITE_UNSUPPORTED(node, "its options set field %u, which is not supported", field);
}

static bool is_listed(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

/* A key that begins with an underscore is a note that TensorFlow left for its converter. */
void tflite_expect_keys(tflite_node *node, const char *const *keys)
{
    fb_vector bytes = node->source->custom_options;
    flex_map options = flex_root(bytes.data, bytes.count);

    for (size_t i = 0; i < options.count && tflite_spend(node->importer, 1); i++) {
        const char *key = flex_entry_at(options, i).key;
        if (*key != '_' && !is_listed(key, keys))
            (void)TFLITE_UNSUPPORTED(node, "its option \"%s\" is not supported", key);
    }
}
