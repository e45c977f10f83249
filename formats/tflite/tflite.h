/* The importer of TFLite (LiteRT) models. */
#ifndef INGOT_TFLITE_H
#define INGOT_TFLITE_H

#include <stdbool.h>
#include <stddef.h>

bool tflite_is_model(const void *data, size_t bytes);

#endif
