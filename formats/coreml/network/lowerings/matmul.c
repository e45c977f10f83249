/* Matmul with a matrix of weights or with another blob, and look-ups in such a matrix. Where a
 * layer asks for its input to be quantized as it runs, the input stays exact. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/reductions.h"
#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

/* The numbers of a layer's fields. */
typedef struct {
    uint32_t inputs;
    uint32_t outputs;
    uint32_t has_bias;
    uint32_t weights;
    uint32_t bias;
} matrix_fields;

static const matrix_fields old_fields = {1, 2, 10, 20, 21};
static const matrix_fields embedding_nd_fields = {1, 2, 3, 20, 21};
static const matrix_fields matmul_fields = {5, 6, 7, 8, 9};

typedef struct {
    graph_value *weights; /* [outputs, inputs] */
    graph_value *bias;    /* or NULL */
} layer_matrix;

static layer_matrix read_matrix(coreml_layer *layer, const matrix_fields *fields)
{
    tensor_shape shape = {2, {layer_int(layer, fields->outputs), layer_int(layer, fields->inputs)}};
    layer_matrix matrix = {0};

    if (shape.dims[0] < 1 || shape.dims[1] < 1)
        return (layer_matrix){LAYER_INVALID(layer, "the sizes of its weights are not positive"),
                              NULL};
    matrix.weights = layer_needed_weights(layer, layer_part(layer, fields->weights), &shape, 0);
    shape.rank = 1;
    if (layer_flag(layer, fields->has_bias))
        matrix.bias = layer_needed_weights(layer, layer_part(layer, fields->bias), &shape, 0);
    return matrix;
}

/* From rank 4 on, it reads whole images, and gives images of one pixel. */
static graph_value *lower_inner_product(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    layer_matrix matrix = read_matrix(layer, &old_fields);
    graph_value *x = layer_input(layer, 0);

    if (x->shape.rank < 4)
        return graph_linear(graph, x, matrix.weights, matrix.bias);

    graph_value *batch = graph_sizes(graph, x, 0, -3);
    graph_value *sizes = GRAPH_CONCAT(graph, 0, batch, graph_sizes(graph, matrix.weights, 1, 2));
    x = graph_linear(graph, graph_reshape(graph, x, sizes), matrix.weights, matrix.bias);
    return graph_append_axes(graph, x, 2);
}

/* Of two inputs, a vector becomes a matrix of one row or column, and stays one. */
static graph_value *lower_matmul(coreml_layer *layer)
{
    enum { TRANSPOSES_A = 1, TRANSPOSES_B };
    model_graph *graph = layer->graph;
    graph_value *a = layer_input(layer, 0);

    if (layer->input_count == 1) {
        layer_matrix matrix = read_matrix(layer, &matmul_fields);
        return graph_linear(graph, a, matrix.weights, matrix.bias);
    }

    graph_value *b = layer_input(layer, 1);
    a = a->shape.rank == 1 ? graph_with_rank(graph, a, 2) : a;
    b = b->shape.rank == 1 ? graph_append_axes(graph, b, 1) : b;
    return graph_matmul(graph, a, layer_flag(layer, TRANSPOSES_A), b,
                        layer_flag(layer, TRANSPOSES_B));
}

/* The indices end in `count` axes of size 1, whose place the vectors take. */
static graph_value *look_up(coreml_layer *layer, const matrix_fields *fields, int count)
{
    model_graph *graph = layer->graph;
    layer_matrix matrix = read_matrix(layer, fields);
    graph_value *table = graph_fold(graph, graph_move_axis(graph, matrix.weights, 2, 0, 1));
    graph_value *indices = graph_binary(graph, OP_SQUEEZE, layer_as(layer, 0, INGOT_I64),
                                        graph_axes(graph, -count, 0));

    return graph_scale_shift(graph, graph_binary(graph, OP_GATHER, table, indices), NULL,
                             matrix.bias);
}

static graph_value *lower_embedding(coreml_layer *layer)
{
    return graph_append_axes(layer->graph, look_up(layer, &old_fields, 3), 2);
}

static graph_value *lower_embedding_nd(coreml_layer *layer)
{
    return look_up(layer, &embedding_nd_fields, 1);
}

static graph_value *lower_dot(coreml_layer *layer)
{
    enum { IS_COSINE = 1 };
    model_graph *graph = layer->graph;
    graph_value *a = layer_input(layer, 0);
    graph_value *b = layer_input(layer, 1);
    graph_value *y =
        graph_reduce_last(graph, OP_REDUCE_SUM, graph_binary(graph, OP_MULTIPLY, a, b), 3);

    if (!layer_flag(layer, IS_COSINE))
        return y;
    y = graph_binary(graph, OP_DIVIDE, y, graph_reduce_last(graph, REDUCE_L2, a, 3));
    return graph_binary(graph, OP_DIVIDE, y, graph_reduce_last(graph, REDUCE_L2, b, 3));
}

const layer_lowering matmul_layers[] = {
    {"batchedMatmul", 1045, lower_matmul, OP_NONE, LAYER_TRAILING},
    {"dot", 270, lower_dot, OP_NONE, LAYER_TRAILING},
    {"embedding", 150, lower_embedding, OP_NONE, LAYER_TRAILING | LAYER_SEQUENTIAL},
    {"embeddingND", 1040, lower_embedding_nd, OP_NONE, LAYER_TRAILING},
    {"innerProduct", 140, lower_inner_product, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
