/* Runs the digit classifier on a picture of a 1.
 *
 *     cc -Iruntime examples/digits/classify.c -Lbuild -lingot -Wl,-rpath,build -o build/classify
 *     build/classify build/digits.ingot
 */
#include <stdio.h>

#include "ingot.h"

static ingot_status classify(ingot_arena *arena, const char *path, ingot_error *error)
{
    float pixels[8][8] = {{0}};
    float chances[10];
    ingot_tensor input = {.name = "pixels",
                          .type = INGOT_F32,
                          .rank = 4,
                          .shape = {1, 1, 8, 8},
                          .data = pixels,
                          .bytes = sizeof pixels};
    ingot_tensor output = {.name = "digit", .buffer = chances, .capacity = sizeof chances};
    ingot_model model;
    ingot_session session;

    for (int row = 0; row < 8; row++)
        pixels[row][3] = pixels[row][4] = 16;
    if (ingot_model_open(arena, path, NULL, &model, error) != INGOT_OK ||
        ingot_session_create(arena, model, NULL, &session, error) != INGOT_OK ||
        ingot_run(session, &input, 1, &output, 1, NULL, error) != INGOT_OK)
        return error->status;
    for (int digit = 0; digit < 10; digit++)
        printf("%d\t%.4f\n", digit, chances[digit]);
    return INGOT_OK;
}

int main(int count, char **arguments)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;
    ingot_status status = classify(arena, count > 1 ? arguments[1] : "digits.ingot", &error);

    if (status != INGOT_OK)
        fprintf(stderr, "%s\n", error.message);
    ingot_arena_destroy(arena); /* the model, the session and all their memory */
    return status != INGOT_OK;
}
