/* Operators that compute on quantized tensors. */
#include "formats/tflite/importer.h"

const tflite_lowering tflite_quantized_lowerings[] = {
    {0},
};
