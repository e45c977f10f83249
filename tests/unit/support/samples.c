#include "tests/unit/support/samples.h"

#include <pthread.h>
#include <string.h>

static float inputs[(LAYER_MOST_ROWS + 1) * LAYER_WIDTH];

const char *layer_text(int factor)
{
    enum { CAPACITY = 3 * LAYER_WIDTH * LAYER_WIDTH };
    char *numbers = test_allocate(CAPACITY);
    char *next = numbers;
    const char *entry = test_format("%d ", factor);

    for (int i = 0; i < LAYER_WIDTH * LAYER_WIDTH; i++)
        next = stpcpy(next, i / LAYER_WIDTH + i % LAYER_WIDTH == LAYER_WIDTH - 1 ? entry : "0 ");
    return test_format("input x f32[N,64]; weight w f32[64,64] %s;"
                       "r = Relu(x); y = MatMul(r,w); output y;",
                       numbers);
}

byte_string converted_layer(int factor)
{
    return converted_from_text(layer_text(factor), NULL);
}

static void fill_inputs(void)
{
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        inputs[i] = (float)(i * 7 % 23) - 5;
}

ingot_tensor input_for_layer(int64_t rows)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_inputs);
    return (ingot_tensor){.type = INGOT_F32,
                          .rank = 2,
                          .shape = {rows, LAYER_WIDTH},
                          .data = inputs + rows % LAYER_WIDTH,
                          .bytes = (size_t)rows * LAYER_WIDTH * sizeof(float)};
}

bool is_layer_output(const ingot_tensor *output, int64_t rows, int factor)
{
    ingot_tensor input = input_for_layer(rows);
    const float *x = input.data;
    const float *y = output->data;

    if (output->bytes != input.bytes || output->shape[0] != rows)
        return false;
    for (size_t i = 0; i < input.bytes / sizeof(float); i++)
        if (y[i ^ (LAYER_WIDTH - 1)] != (x[i] > 0 ? x[i] * (float)factor : 0))
            return false;
    return true;
}

ingot_status run_layer(ingot_session session, int64_t rows, int factor, ingot_error *error)
{
    float buffer[LAYER_MOST_ROWS * LAYER_WIDTH];
    ingot_tensor input = input_for_layer(rows);
    ingot_tensor output = {.buffer = buffer, .capacity = sizeof buffer};

    TRY(ingot_run(session, &input, 1, &output, 1, NULL, error));
    if (!is_layer_output(&output, rows, factor))
        return FAIL(error, INGOT_BAD_MODEL, "the layer's answer is wrong");
    return INGOT_OK;
}

ingot_status start_session(ingot_arena *arena, byte_string converted,
                           const ingot_session_options *options, ingot_session *session,
                           ingot_error *error)
{
    ingot_model model;

    TRY(ingot_model_from_memory(arena, converted.data, converted.size, NULL, &model, error));
    return ingot_session_create(arena, model, options, session, error);
}

void assert_is_layer(const void *data, size_t bytes, int factor)
{
    test_model opened = open_test_model((byte_string){(uint8_t *)data, bytes}, NULL);
    ingot_error error;

    ASSERT_OK(run_layer(opened.session, 3, factor, &error), error);
    ingot_arena_destroy(opened.arena);
}

const char *save_onnx(const char *name, const char *text)
{
    const char *path = test_path(name);

    test_write_file(path, onnx_from_text(text));
    return path;
}

static ingot_status probe_shape(ingot_custom_call *call)
{
    const probe *callbacks = call->context;

    if (callbacks->on_shape)
        callbacks->on_shape(callbacks->context);
    call->outputs[0] = call->inputs[0];
    return INGOT_OK;
}

static ingot_status probe_run(ingot_custom_call *call)
{
    const probe *callbacks = call->context;

    if (callbacks->on_run)
        callbacks->on_run(callbacks->context);
    memcpy(call->outputs[0].buffer, call->inputs[0].data, call->inputs[0].bytes);
    return INGOT_OK;
}

static void probe_release(void *context, void *state)
{
    const probe *callbacks = context;

    (void)state;
    if (callbacks->on_release)
        callbacks->on_release(callbacks->context);
}

ingot_model open_probed(ingot_arena *arena, const char *text, probe *callbacks)
{
    byte_string converted = converted_from_text(text, &(ingot_convert_options){.allow_custom = 1});
    ingot_custom_operator definition = {.name = "test.Probe",
                                        .context = callbacks,
                                        .shape = probe_shape,
                                        .run = probe_run,
                                        .release = probe_release};
    ingot_model_options options = {.operators = &definition, .operator_count = 1};
    ingot_model model;
    ingot_error error;

    ASSERT_OK(
        ingot_model_from_memory(arena, converted.data, converted.size, &options, &model, &error),
        error);
    return model;
}
