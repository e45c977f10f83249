/* Layers that slice, gather, scatter, mask or accumulate, by positions. */
#include "formats/graph/composites/indexing.h"
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/movement.h"
#include <math.h>

enum { SCATTER_AXIS = 1, SCATTER_MODE, SCATTER_ND_MODE = 1 };
enum { REVERSED_BATCH_AXIS = 1, REVERSED_TIME_AXIS };
enum { ONE_HOT_DEPTH = 1, ONE_HOT_AXIS, ONE_HOT_ON, ONE_HOT_OFF };
enum { SUM_AXIS = 1, SUM_EXCLUSIVE, SUM_REVERSED };
enum { BAND_BELOW = 1, BAND_ABOVE };
enum { GATHER_AXIS = 1, TRIANGLE_DIAGONAL = 1 };

static graph_value *lower_gather(coreml_layer *layer)
{
    axis_attributes along = {layer_int(layer, GATHER_AXIS)};
    graph_value *indices = layer_as(layer, 1, INGOT_I64);

    return GRAPH_ADD(layer->graph, layer->code, &along, layer_raw(layer, 0), indices);
}

static graph_value *lower_gather_nd(coreml_layer *layer)
{
    graph_value *indices = layer_as(layer, 1, INGOT_I64);

    return as_blob(layer->graph,
                   graph_binary(layer->graph, OP_GATHER_SLICES, layer_raw(layer, 0), indices));
}

static graph_value *lower_scatter(coreml_layer *layer)
{
    static const op_code combines[] = {OP_NONE,   OP_ADD,     OP_SUBTRACT, OP_MULTIPLY,
                                       OP_DIVIDE, OP_MAXIMUM, OP_MINIMUM};
    bool is_nd = layer->code == OP_GATHER_SLICES;
    uint32_t mode = layer_mode(layer, is_nd ? SCATTER_ND_MODE : SCATTER_MODE, COUNT_OF(combines));
    scatter_plan plan = {layer->code, is_nd ? 0 : layer_int(layer, SCATTER_AXIS),
                         .combine = combines[mode]};
    graph_value *x = layer_input(layer, 0);

    plan.indices = layer_as(layer, 1, INGOT_I64);
    plan.updates = layer_input(layer, 2);
    return graph_scatter(layer->graph, x, plan);
}

static graph_value *lower_reverse_sequences(coreml_layer *layer)
{
    return graph_reverse_sequences(layer->graph, layer_raw(layer, 0), layer_integers(layer, 1),
                                   layer_int(layer, REVERSED_BATCH_AXIS),
                                   layer_int(layer, REVERSED_TIME_AXIS));
}

static graph_value *lower_one_hot(coreml_layer *layer)
{
    one_hot_coding coding = {
        .depth = layer_int_or(layer, 1, ONE_HOT_DEPTH),
        .off = graph_number(layer->graph, INGOT_F32, layer_float(layer, ONE_HOT_OFF)),
        .on = graph_number(layer->graph, INGOT_F32, layer_float(layer, ONE_HOT_ON)),
        .axis = layer_int(layer, ONE_HOT_AXIS)};

    return graph_one_hot(layer->graph, layer_as(layer, 0, INGOT_I64), &coding);
}

static graph_value *lower_cumulative_sum(coreml_layer *layer)
{
    cumulate_attributes attributes = {.is_exclusive = layer_flag(layer, SUM_EXCLUSIVE),
                                      .is_reversed = layer_flag(layer, SUM_REVERSED)};
    graph_value *x = layer_input(layer, 0);

    return GRAPH_ADD(layer->graph, OP_CUMULATE, &attributes, x, layer_int_or(layer, 1, SUM_AXIS));
}

static graph_value *lower_band(coreml_layer *layer)
{
    return graph_band(layer->graph, layer_raw(layer, 0), layer_int(layer, BAND_BELOW),
                      layer_int(layer, BAND_ABOVE));
}

static graph_value *triangle(coreml_layer *layer, bool is_upper)
{
    graph_value *k = GRAPH_INTEGERS(layer->graph, layer_int(layer, TRIANGLE_DIAGONAL));

    return graph_triangle(layer->graph, layer_raw(layer, 0), k, is_upper);
}

static graph_value *lower_lower_triangle(coreml_layer *layer)
{
    return triangle(layer, false);
}

static graph_value *lower_upper_triangle(coreml_layer *layer)
{
    return triangle(layer, true);
}

enum { SLICE_START = 1, SLICE_END, SLICE_STRIDE, SLICE_AXIS };
enum { BOX_BEGINS = 1, BOX_BEGIN_MASK, BOX_ENDS, BOX_END_MASK, BOX_STRIDES, BOX_SQUEEZE_MASK };
enum { SIZED_SIZE = 2, SIZED_AXIS };
enum { CROP_AMOUNTS = 1, CROP_OFFSETS = 5 };
enum { PADDED_CONSTANT = 1, PADDED_REFLECTION, PADDED_REPLICATION, PADDED_AMOUNTS = 10 };
enum { CONSTANT_VALUE = 1, CONSTANT_AMOUNTS, CONSTANT_GIVES_SIZES };

static graph_value *lower_slice(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    int64_t axis = (int64_t)layer_mode(layer, SLICE_AXIS, 3) - 3;
    graph_value *start = GRAPH_INTEGERS(graph, (int64_t)layer_field(layer, SLICE_START).scalar);
    graph_value *end = GRAPH_INTEGERS(graph, (int64_t)layer_field(layer, SLICE_END).scalar);
    graph_value *stride = GRAPH_INTEGERS(graph, layer_int(layer, SLICE_STRIDE));

    return GRAPH_ADD(graph, OP_SLICE, NULL, layer_raw(layer, 0), start, end,
                     GRAPH_INTEGERS(graph, axis), stride);
}

/* Static or dynamic: the inputs stand in for the fields, in another order. */
static graph_value *lower_strided_slice(coreml_layer *layer)
{
    strided_slice slice = {0};

    slice.begins = layer_integers_or(layer, 1, BOX_BEGINS);
    slice.ends = layer_integers_or(layer, 2, BOX_ENDS);
    slice.strides = layer_integers_or(layer, 3, BOX_STRIDES);
    slice.begin_mask = layer_integers_or(layer, 4, BOX_BEGIN_MASK);
    slice.end_mask = layer_integers_or(layer, 5, BOX_END_MASK);
    slice.index_mask = layer_integers_or(layer, 6, BOX_SQUEEZE_MASK);
    return as_blob(layer->graph, graph_strided_slice(layer->graph, layer_raw(layer, 0), &slice));
}

static graph_value *lower_slice_by_size(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);
    size_t axis = (size_t)graph_find_axis(graph, layer_int(layer, SIZED_AXIS), x->shape.rank);
    int64_t zeros[INGOT_MAX_RANK] = {0};
    int64_t sizes[INGOT_MAX_RANK];

    for (size_t i = 0; i <= axis; i++)
        sizes[i] = i == axis ? layer_int(layer, SIZED_SIZE) : -1;

    graph_value *begin = graph_reshape(graph, layer_integers(layer, 1), GRAPH_INTEGERS(graph, 1));
    graph_value *begins = GRAPH_CONCAT(graph, 0, graph_integers(graph, zeros, axis), begin);
    return graph_sized_slice(graph, x, begins, graph_integers(graph, sizes, axis + 1));
}

static graph_value *lower_crop(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);
    int32_t amounts[4] = {0};

    if (layer->input_count < 2) {
        layer_borders(layer, layer_part(layer, CROP_AMOUNTS), amounts);
        return graph_cut_margins(graph, x, amounts);
    }
    layer_int32s(layer, layer->params, CROP_OFFSETS, amounts, 2);

    graph_value *starts = GRAPH_INTEGERS(graph, amounts[0], amounts[1]);
    graph_value *sizes = graph_sizes(graph, layer_raw(layer, 1), -2, INT64_MAX);
    graph_value *ends = graph_binary(graph, OP_ADD, starts, sizes);
    return GRAPH_ADD(graph, OP_SLICE, NULL, x, starts, ends, GRAPH_INTEGERS(graph, -2, -1));
}

static graph_value *lower_padding(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    uint32_t mode = layer_field(layer, PADDED_REFLECTION).number    ? PAD_REFLECT
                    : layer_field(layer, PADDED_REPLICATION).number ? PAD_EDGE
                                                                    : PAD_CONSTANT;
    float value = pb_float(pb_find(layer_part(layer, PADDED_CONSTANT), CONSTANT_VALUE).scalar);
    int32_t amounts[4] = {0};

    EXPECT_FIELDS(graph, "its constant padding", layer_part(layer, PADDED_CONSTANT),
                  CONSTANT_VALUE);
    layer_borders(layer, layer_part(layer, PADDED_AMOUNTS), amounts);

    graph_value *pairs = GRAPH_INTEGERS(graph, amounts[0], amounts[1], amounts[2], amounts[3]);
    return graph_add_margins(graph, layer_input(layer, 0), pairs, mode,
                             graph_number(graph, INGOT_F32, value));
}

/* Of each pair, one is the size to reach by padding at that end, and the other is 0. */
static graph_value *amounts_to_reach(model_graph *graph, graph_value *x, graph_value *pairs)
{
    graph_value *sizes = graph_unary(graph, OP_SHAPE, x);

    sizes = graph_binary(graph, OP_UNSQUEEZE, sizes, GRAPH_INTEGERS(graph, 1));
    pairs = graph_reshape(graph, pairs, GRAPH_INTEGERS(graph, x->shape.rank, 2));
    return graph_clip(graph, graph_binary(graph, OP_SUBTRACT, pairs, sizes), 0, INFINITY);
}

static graph_value *lower_constant_pad(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);
    graph_value *pairs = layer_integers_or(layer, 1, CONSTANT_AMOUNTS);

    if (layer_flag(layer, CONSTANT_GIVES_SIZES))
        pairs = amounts_to_reach(graph, x, pairs);
    return graph_add_margins(graph, x, pairs, PAD_CONSTANT,
                             graph_number(graph, INGOT_F32, layer_float(layer, CONSTANT_VALUE)));
}

const layer_lowering indexing_layers[] = {
    {"constantPad", 1155, lower_constant_pad, OP_NONE, 0},
    {"crop", 190, lower_crop, OP_NONE, LAYER_TRAILING},
    {"cumSum", 1455, lower_cumulative_sum, OP_NONE, 0},
    {"gather", 930, lower_gather, OP_GATHER, 0},
    {"gatherAlongAxis", 952, lower_gather, OP_GATHER_ELEMENTS, 0},
    {"gatherND", 940, lower_gather_nd, OP_NONE, 0},
    {"lowerTriangular", 1320, lower_lower_triangle, OP_NONE, LAYER_TRAILING},
    {"matrixBandPart", 1315, lower_band, OP_NONE, LAYER_TRAILING},
    {"oneHot", 1450, lower_one_hot, OP_NONE, 0},
    {"padding", 200, lower_padding, OP_NONE, LAYER_TRAILING},
    {"reverseSeq", 965, lower_reverse_sequences, OP_NONE, 0},
    {"scatter", 935, lower_scatter, OP_GATHER, 0},
    {"scatterAlongAxis", 954, lower_scatter, OP_GATHER_ELEMENTS, 0},
    {"scatterND", 945, lower_scatter, OP_GATHER_SLICES, 0},
    {"slice", 350, lower_slice, OP_NONE, LAYER_TRAILING},
    {"sliceBySize", 1470, lower_slice_by_size, OP_NONE, 0},
    {"sliceDynamic", 1000, lower_strided_slice, OP_NONE, 0},
    {"sliceStatic", 995, lower_strided_slice, OP_NONE, 0},
    {"upperTriangular", 1325, lower_upper_triangle, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
