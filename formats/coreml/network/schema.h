/* The field numbers of a NeuralNetwork. Those of a layer's parameters are with its lowering. */
#ifndef INGOT_COREML_NETWORK_SCHEMA_H
#define INGOT_COREML_NETWORK_SCHEMA_H

enum {
    NETWORK_LAYER = 1,
    NETWORK_PREPROCESSING = 2,
    NETWORK_EXACT_ARRAYS = 5,
    NETWORK_EXACT_IMAGES = 6,
    NETWORK_TRAINING = 10,
    NETWORK_SCORES = 200,
};

enum {
    LAYER_NAME = 1,
    LAYER_INPUT,
    LAYER_OUTPUT,
    LAYER_INPUT_TENSOR,
    LAYER_OUTPUT_TENSOR,
    LAYER_IS_UPDATABLE = 10,
    LAYER_FIRST_KIND = 100
};

#endif
