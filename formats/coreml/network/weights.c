/* The weights of a NeuralNetwork's layers: floats, half floats, or a stream of quantized ones. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/quantized.h"
#include "formats/graph/rewrite.h"
#include "formats/source/constants.h"
#include "formats/source/inventory.h"

enum { WEIGHT_FLOATS = 1, WEIGHT_HALVES, WEIGHT_RAW = 30, WEIGHT_SIGNED, WEIGHT_QUANTIZATION = 40 };
enum { WEIGHT_IS_UPDATABLE = 50 };
enum { QUANTIZATION_BITS = 1, QUANTIZATION_LINEAR = 101, QUANTIZATION_TABLE };
enum { LINEAR_SCALE = 1, LINEAR_BIAS, TABLE_FLOATS = 1 };

static bit_coding coding_of(pb_bytes weights, pb_bytes *stream)
{
    uint64_t bits = pb_find(pb_find(weights, WEIGHT_QUANTIZATION).bytes, QUANTIZATION_BITS).scalar;
    pb_bytes signed_bytes = pb_find(weights, WEIGHT_SIGNED).bytes;

    *stream = signed_bytes.size ? signed_bytes : pb_find(weights, WEIGHT_RAW).bytes;
    return (bit_coding){signed_bytes.size ? 8 : (uint32_t)bits, signed_bytes.size != 0, true};
}

/* Of a bit stream, some of the elements may be only its padding. */
static size_t weight_count(pb_bytes weights)
{
    size_t floats = pb_scalar_count(pb_scalars_of(weights, WEIGHT_FLOATS, PB_FIXED32));
    size_t halves = pb_find(weights, WEIGHT_HALVES).bytes.size / 2;
    pb_bytes stream;
    uint32_t bits = coding_of(weights, &stream).bits;

    return floats ? floats : halves ? halves : stream.size * 8 / (bits ? bits : 8);
}

static graph_value *floats_of(model_graph *graph, pb_bytes message, uint32_t field)
{
    return graph_scalar_vector(graph, INGOT_F32, pb_scalars_of(message, field, PB_FIXED32));
}

/* One number, or one for each channel; NULL for none. */
static graph_value *linear_numbers(model_graph *graph, pb_bytes linear, uint32_t field, int rank,
                                   int channel_axis)
{
    graph_value *numbers = floats_of(graph, linear, field);

    if (numbers->shape.dims[0] <= 1)
        return numbers->shape.dims[0] ? numbers : NULL;
    return graph_along_axis(graph, numbers, rank, channel_axis);
}

static graph_value *dequantized(model_graph *graph, graph_value *codes, pb_bytes quantization,
                                int channel_axis)
{
    pb_field table = pb_find(quantization, QUANTIZATION_TABLE);
    pb_bytes linear = pb_find(quantization, QUANTIZATION_LINEAR).bytes;
    int rank = codes->shape.rank;

    EXPECT_FIELDS(graph, "its quantization", quantization, QUANTIZATION_BITS, QUANTIZATION_LINEAR,
                  QUANTIZATION_TABLE);
    EXPECT_FIELDS(graph, "its linear quantization", linear, LINEAR_SCALE, LINEAR_BIAS);
    EXPECT_FIELDS(graph, "its look-up table", table.bytes, TABLE_FLOATS);
    if (table.number)
        return graph_look_up(graph, codes, floats_of(graph, table.bytes, TABLE_FLOATS), 0);

    block_coding coding = {.scale = linear_numbers(graph, linear, LINEAR_SCALE, rank, channel_axis),
                           .bias = linear_numbers(graph, linear, LINEAR_BIAS, rank, channel_axis)};
    if (!coding.scale)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "its quantized weights have no scale or table");
    return graph_decode_blocks(graph, codes, coding);
}

static graph_value *read_weights(coreml_layer *layer, pb_bytes weights, const tensor_shape *shape,
                                 int channel_axis)
{
    model_graph *graph = layer->graph;
    pb_bytes halves = pb_find(weights, WEIGHT_HALVES).bytes;
    pb_field quantization = pb_find(weights, WEIGHT_QUANTIZATION);
    pb_bytes stream;
    bit_coding coding = coding_of(weights, &stream);

    EXPECT_FIELDS(graph, "its weights", weights, WEIGHT_FLOATS, WEIGHT_HALVES, WEIGHT_RAW,
                  WEIGHT_SIGNED, WEIGHT_QUANTIZATION, WEIGHT_IS_UPDATABLE);
    if (pb_find(weights, WEIGHT_FLOATS).number)
        return graph_scalars(graph, INGOT_F32, shape,
                             pb_scalars_of(weights, WEIGHT_FLOATS, PB_FIXED32));
    if (halves.size)
        return graph_fold(
            graph,
            graph_cast(graph, graph_borrow_bytes(graph, INGOT_F16, shape, halves), INGOT_F32));
    if (!stream.size)
        return NULL;
    if (!quantization.number)
        return LAYER_INVALID(layer, "its weights are raw bytes, with no quantization");
    return dequantized(graph, graph_unpack_bits(graph, coding, shape, stream), quantization.bytes,
                       channel_axis);
}

graph_value *layer_weights(coreml_layer *layer, pb_bytes weights, const tensor_shape *shape,
                           int channel_axis)
{
    return graph_count_parameters(layer->graph, read_weights(layer, weights, shape, channel_axis));
}

graph_value *layer_needed_weights(coreml_layer *layer, pb_bytes weights, const tensor_shape *shape,
                                  int channel_axis)
{
    graph_value *value = layer_weights(layer, weights, shape, channel_axis);

    return value ? value
                 : LAYER_INVALID(layer, "its weights, %s, are missing",
                                 describe_tensor(INGOT_F32, shape).text);
}

graph_value *layer_weight_vector(coreml_layer *layer, pb_bytes weights)
{
    tensor_shape shape = {1, {(int64_t)weight_count(weights)}};
    pb_bytes raw = pb_find(weights, WEIGHT_RAW).bytes;

    if (!shape.dims[0] || (raw.size && !pb_find(weights, WEIGHT_QUANTIZATION).number))
        return graph_borrow_bytes(layer->graph, raw.size ? INGOT_U8 : INGOT_F32, &shape, raw);
    return layer_needed_weights(layer, weights, &shape, 0);
}
