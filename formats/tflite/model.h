/* A TFLite file, decoded. Every index in it has been checked. */
#ifndef INGOT_TFLITE_MODEL_H
#define INGOT_TFLITE_MODEL_H

#include "formats/graph/graph.h"
#include "formats/tflite/builtins.h"
#include "formats/wire/flatbuffer.h"

/* An integer q stands for (q - zero_points[i]) * scales[i], where i is 0 or its place on `axis`. */
typedef struct {
    size_t count; /* 0: the tensor is not quantized */
    const float *scales;
    const int32_t *zero_points;
    int axis;
} tflite_quantization;

typedef struct {
    const char *name;
    size_t index;       /* in its subgraph */
    ingot_type type;    /* of a resource variable's handle, INGOT_I32 */
    tensor_shape shape; /* the default one */
    unsigned free_axes; /* those that may have other sizes, as in movement.h */
    tflite_quantization quantization;
    const char *obstacle; /* why it cannot be used, or NULL */
    bool is_variable;
    fb_vector data; /* of a constant */
    fb_table sparsity;

    /* The importer's notes. */
    bool is_needed;
    graph_value *constant;
    struct tflite_state *state; /* that it is, or is a handle of */
} tflite_tensor;

typedef struct {
    tflite_tensor **items; /* NULL for an omitted input */
    size_t count;
} tflite_tensors;

typedef struct {
    tflite_builtin builtin;
    const char *kind; /* its name, or a custom operator's */
    tflite_tensors inputs;
    tflite_tensors outputs;
    fb_table table;   /* its own */
    fb_table options; /* which notes what is asked of it */
    unsigned options_kind;
    fb_vector custom_options;
    bool is_needed;
} tflite_operator;

typedef struct tflite_subgraph {
    tflite_tensor *tensors;
    size_t tensor_count;
    tflite_operator *operators; /* in the order of execution */
    size_t operator_count;
    tflite_tensors inputs;
    tflite_tensors outputs;

    /* The importer's notes. */
    bool is_needed;
    struct tflite_subgraph *next_needed;
} tflite_subgraph;

typedef struct {
    tflite_subgraph *subgraphs; /* the first is the main one */
    size_t subgraph_count;
    fb_vector metadata; /* the bytes of the one that describes the ports */
} tflite_model;

/* It lasts as long as the graph, which gets the model's metadata, and any failure. */
tflite_model tflite_read_model(model_graph *graph, fb_file *file);

/* A tensor's data as a constant, expanded if it is sparse. */
graph_value *tflite_constant(model_graph *graph, tflite_tensor *tensor);

#endif
