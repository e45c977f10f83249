/* Layers that cut a box out of a blob, or set a blob into a larger one. */
#include <math.h>

#include "formats/coreml/network/blobs.h"
#include "formats/graph/composites/indexing.h"
#include "formats/graph/composites/movement.h"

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

const layer_lowering slice_layers[] = {
    {"constantPad", 1155, lower_constant_pad, OP_NONE, 0},
    {"crop", 190, lower_crop, OP_NONE, LAYER_TRAILING},
    {"padding", 200, lower_padding, OP_NONE, LAYER_TRAILING},
    {"slice", 350, lower_slice, OP_NONE, LAYER_TRAILING},
    {"sliceBySize", 1470, lower_slice_by_size, OP_NONE, 0},
    {"sliceDynamic", 1000, lower_strided_slice, OP_NONE, 0},
    {"sliceStatic", 995, lower_strided_slice, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
