/* Layers that read, write, mask or accumulate elements by their positions. */
#include "formats/graph/composites/indexing.h"
#include "formats/coreml/network/blobs.h"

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

const layer_lowering indexing_layers[] = {
    {"cumSum", 1455, lower_cumulative_sum, OP_NONE, 0},
    {"gather", 930, lower_gather, OP_GATHER, 0},
    {"gatherAlongAxis", 952, lower_gather, OP_GATHER_ELEMENTS, 0},
    {"gatherND", 940, lower_gather_nd, OP_NONE, 0},
    {"lowerTriangular", 1320, lower_lower_triangle, OP_NONE, LAYER_TRAILING},
    {"matrixBandPart", 1315, lower_band, OP_NONE, LAYER_TRAILING},
    {"oneHot", 1450, lower_one_hot, OP_NONE, 0},
    {"reverseSeq", 965, lower_reverse_sequences, OP_NONE, 0},
    {"scatter", 935, lower_scatter, OP_GATHER, 0},
    {"scatterAlongAxis", 954, lower_scatter, OP_GATHER_ELEMENTS, 0},
    {"scatterND", 945, lower_scatter, OP_GATHER_SLICES, 0},
    {"upperTriangular", 1325, lower_upper_triangle, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
