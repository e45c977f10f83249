/* Converts the digit classifier in memory, and prints the exact bits of its answers for some noise.
 * Every build of Ingot for one machine must print the same. */
#include <stdio.h>

#include "ingot_convert.h"

enum { PICTURES = 20, PIXELS = 64, DIGITS = 10 };

static ingot_status print_answers(ingot_session session, ingot_error *error)
{
    float pixels[PICTURES * PIXELS];
    float chances[PICTURES * DIGITS];
    ingot_tensor input = {.type = INGOT_F32,
                          .rank = 4,
                          .shape = {PICTURES, 1, 8, 8},
                          .data = pixels,
                          .bytes = sizeof pixels};
    ingot_tensor output = {.buffer = chances, .capacity = sizeof chances};

    for (int i = 0; i < PICTURES * PIXELS; i++)
        pixels[i] = (float)(i * i % 113) / 7;
    if (ingot_run(session, &input, 1, &output, 1, NULL, error) != INGOT_OK)
        return error->status;
    for (int i = 0; i < PICTURES * DIGITS; i++)
        printf("%a\n", (double)chances[i]);
    return INGOT_OK;
}

static ingot_status convert_and_run(ingot_arena *arena, const char *source, ingot_error *error)
{
    ingot_converted converted;
    ingot_model model;
    ingot_session session;

    if (ingot_convert_to_memory(arena, source, NULL, &converted, error) != INGOT_OK ||
        ingot_converted_open(arena, &converted, NULL, &model, error) != INGOT_OK ||
        ingot_session_create(arena, model, &(ingot_session_options){.threads = 2}, &session,
                             error) != INGOT_OK)
        return error->status;
    return print_answers(session, error);
}

int main(int count, char **arguments)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;
    ingot_status status = convert_and_run(arena, count > 1 ? arguments[1] : "digits.onnx", &error);

    if (status != INGOT_OK)
        fprintf(stderr, "%s\n", error.message);
    ingot_arena_destroy(arena);
    return status != INGOT_OK;
}
