/* Quantized activations, and compressed weights. Those are expanded now, unless an integer layer
 * can take them as they are. For iOS 16's stream of bits and its "shape", iOS 18 has a tensor. */
#include "formats/coreml/program/program.h"
#include "formats/coreml/program/uses.h"
#include "formats/graph/composites/quantized.h"
#include "formats/graph/rewrite.h"
#include "formats/source/constants.h"

/* Makes a scale or a zero point broadcast against x. NULL stays NULL. */
static graph_value *along_axis(mil_operation *op, graph_value *parameter, const graph_value *x)
{
    if (!parameter || graph_has_one_element(parameter))
        return graph_scalar_if_single(op->graph, parameter);

    int rank = x->shape.rank;
    int32_t given = mil_int(op, "axis", 0);
    int32_t axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank || parameter->shape.rank != 1 ||
        !dims_may_match(parameter->shape.dims[0], x->shape.dims[axis]))
        return MIL_INVALID(op, "%s does not suit axis %d of %s",
                           describe_tensor(parameter->type, &parameter->shape).text, (int)given,
                           describe_tensor(x->type, &x->shape).text);
    return graph_fold(op->graph, graph_along_axis(op->graph, parameter, rank, axis));
}

static quantized_value read_affine(mil_operation *op, const char *name)
{
    quantized_value x = {.data = mil_input(op, name)};

    x.scale = along_axis(op, mil_input(op, "scale"), x.data);
    x.zero = along_axis(op, mil_optional(op, "zero_point"), x.data);
    return x;
}

static graph_value *lower_quantize(mil_operation *op)
{
    quantized_value x = read_affine(op, "input");
    ingot_type type = mil_choice(op, "output_dtype", (const char *[]){"uint8", "int8", NULL})
                          ? INGOT_I8
                          : INGOT_U8;

    return graph_quantize(op->graph, x.data, x.scale,
                          x.zero ? x.zero : graph_number(op->graph, type, 0));
}

/* Whether it has one number in all, or one for each output channel of either kind of layer. */
static bool goes_by_channel(const graph_value *parameter, const tensor_shape *weights)
{
    const tensor_shape *shape = &parameter->shape;
    size_t count = 0;

    if (!shape_count(shape, &count) || count == 1)
        return count == 1;
    for (int axis = 0; axis < shape->rank && shape->rank == weights->rank; axis++)
        if (shape->dims[axis] == (int64_t)count)
            return weights->dims[axis] == (int64_t)count;
    return false;
}

static graph_value *dequantize_weights(mil_operation *op, quantized_value x)
{
    const tensor_shape *shape = &x.data->shape;
    bool are_bytes = ingot_type_bits(x.data->type) == 8 && goes_by_channel(x.scale, shape) &&
                     (!x.zero || (x.zero->type == x.data->type && goes_by_channel(x.zero, shape)));

    if (are_bytes && meets_integer_activations(op))
        return graph_dequantize(op->graph, x);
    return graph_decode_blocks(op->graph, x.data, (block_coding){x.zero, x.scale, NULL});
}

static graph_value *lower_dequantize(mil_operation *op)
{
    quantized_value x = read_affine(op, "input");

    return x.data->is_constant ? dequantize_weights(op, x) : graph_dequantize(op->graph, x);
}

static graph_value *lower_affine_dequantize(mil_operation *op)
{
    return dequantize_weights(op, read_affine(op, "quantized_data"));
}

static graph_value *lower_blockwise(mil_operation *op)
{
    quantized_value x = {.data = mil_input(op, "data")};

    x.scale = graph_scalar_if_single(op->graph, mil_input(op, "scale"));
    x.zero = graph_scalar_if_single(op->graph, mil_optional(op, "offset"));
    return dequantize_weights(op, x);
}

static graph_value *lower_constant_cast(mil_operation *op)
{
    return mil_input(op, "source_val");
}

/* An operand of small numbers, in either release's form. */
static graph_value *read_codes(mil_operation *op, const char *name, uint32_t bits)
{
    graph_value *codes = mil_input(op, name);
    int32_t sizes[INGOT_MAX_RANK];
    tensor_shape shape = {.rank = (int)mil_int32s(op, "shape", sizes, COUNT_OF(sizes))};

    if (!shape.rank)
        return codes;
    if (!codes->is_constant || codes->type != INGOT_U8)
        return MIL_INVALID(op, "\"%s\" must be constant bytes", name);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = sizes[axis];
    return graph_unpack_bits(op->graph, (bit_coding){.bits = bits}, &shape,
                             (pb_bytes){codes->data, graph_value_bytes(codes), NULL});
}

/* A result that could be looked up again might grow without bound. */
static void expect_stored(mil_operation *op, const char *name)
{
    if (!mil_constant_proto(op, name).size)
        (void)MIL_INVALID(op, "\"%s\" must be a stored constant", name);
}

static graph_value *look_up(mil_operation *op, graph_value *indices, graph_value *table)
{
    int32_t axis = mil_int(op, "vector_axis", 0);

    return graph_look_up(op->graph, indices, table, axis < 0 ? axis + indices->shape.rank : axis);
}

static graph_value *lower_lut_to_dense(mil_operation *op)
{
    graph_value *table = mil_input(op, "lut");
    uint32_t bits = 1;

    expect_stored(op, "indices");
    while (bits < 8 && table->shape.dims[0] > 1 << bits)
        bits++;
    return look_up(op, read_codes(op, "indices", bits), table);
}

static graph_value *lower_sparse_to_dense(mil_operation *op)
{
    graph_value *mask = read_codes(op, "mask", 1);

    return graph_from_sparse(op->graph, mil_input(op, "nonzero_data"), mask);
}

/* The outputs are a mask, and what the dense result has there. */
static graph_value *give_sparse(mil_operation *op, graph_value *dense, graph_value *mask)
{
    if (op->output_count > 1)
        op->outputs[1] = graph_to_sparse(op->graph, dense, mask);
    return mask;
}

static graph_value *lower_sparse_blockwise(mil_operation *op)
{
    graph_value *mask = mil_input(op, "data_mask");
    graph_value *codes = graph_from_sparse(op->graph, mil_input(op, "nonzero_data"), mask);
    block_coding coding = {.zero = mil_optional(op, "offset"), .scale = mil_input(op, "scale")};

    return give_sparse(op, graph_decode_blocks(op->graph, codes, coding), mask);
}

/* The mask widens as the indices do, through a table of two entries: all zeros, and all ones. */
static graph_value *lower_lut_to_sparse(mil_operation *op)
{
    model_graph *graph = op->graph;
    graph_value *mask = mil_input(op, "indices_mask");
    graph_value *table = mil_input(op, "lut");
    graph_value *indices = graph_from_sparse(graph, mil_input(op, "indices_nonzero_data"), mask);
    graph_value *bits = graph_cast(graph, GRAPH_INTEGERS(graph, 0, 1), INGOT_U8);

    expect_stored(op, "indices_mask");

    graph_value *dense = look_up(op, indices, table);
    bits = graph_along_axis(graph, bits, table->shape.rank, mask->shape.rank);
    bits = graph_binary(graph, OP_EXPAND, bits, graph_sizes(graph, table, -1, INT64_MAX));
    return give_sparse(op, dense, look_up(op, mask, bits));
}

const mil_lowering compression_operations[] = {
    {"constexpr_affine_dequantize", lower_affine_dequantize, OP_NONE},
    {"constexpr_blockwise_shift_scale", lower_blockwise, OP_NONE},
    {"constexpr_cast", lower_constant_cast, OP_NONE},
    {"constexpr_lut_to_dense", lower_lut_to_dense, OP_NONE},
    {"constexpr_lut_to_sparse", lower_lut_to_sparse, OP_NONE},
    {"constexpr_sparse_blockwise_shift_scale", lower_sparse_blockwise, OP_NONE},
    {"constexpr_sparse_to_dense", lower_sparse_to_dense, OP_NONE},
    {"dequantize", lower_dequantize, OP_NONE},
    {"quantize", lower_quantize, OP_NONE},
    {NULL, NULL, OP_NONE},
};
