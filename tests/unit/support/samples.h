/* Models whose right answers are known for any input, for tests of what happens around a run. */
#ifndef INGOT_TEST_SAMPLES_H
#define INGOT_TEST_SAMPLES_H

#include "tests/unit/support/models.h"

enum { LAYER_WIDTH = 64, LAYER_MOST_ROWS = 256 };

/* y = Relu(x) times a matrix that multiplies by `factor` and reverses each row; f32[N,64]. With
 * many rows it is split among threads. */
const char *layer_text(int factor);
byte_string converted_layer(int factor);

/* Small whole numbers, which depend on `rows`. It allocates nothing. */
ingot_tensor input_for_layer(int64_t rows);
bool is_layer_output(const ingot_tensor *output, int64_t rows, int factor);

/* Runs into a buffer of its own, so it may race a reset. A wrong answer is INGOT_BAD_MODEL. */
ingot_status run_layer(ingot_session session, int64_t rows, int factor, ingot_error *error);

/* Opens a model where it lies, and creates a session in the same arena. */
ingot_status start_session(ingot_arena *arena, byte_string converted,
                           const ingot_session_options *options, ingot_session *session,
                           ingot_error *error);

/* Asserts that these bytes are a sound layer model with that factor. */
void assert_is_layer(const void *data, size_t bytes, int factor);

/* Saves the ONNX model in the test's folder, and returns its path. */
const char *save_onnx(const char *name, const char *text);

/* The custom operator "test.Probe" repeats its input, and calls these where they are not NULL. */
typedef struct {
    void (*on_shape)(void *context);
    void (*on_run)(void *context);
    void (*on_release)(void *context);
    void *context;
} probe;

/* Opens a model that has probes in it. */
ingot_model open_probed(ingot_arena *arena, const char *text, probe *callbacks);

#endif
