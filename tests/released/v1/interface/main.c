/* interface SCRATCH: run in the release's folder, with an empty one to write to. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "expect.h"

ingot_error last_error;

static const char *scratch;

void give_up(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\nThe last error was: %s\n", file, line, condition,
            last_error.message);
    exit(EXIT_FAILURE);
}

void expect_pins(const char *file, const pin *pins, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!pins[i].holds) {
            fprintf(stderr, "%s: %s has changed\n", file, pins[i].name);
            exit(EXIT_FAILURE);
        }
    }
}

bool same_text(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

bool near(const void *floats, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(((const float *)floats)[i] - expected[i]) <= 1e-5f))
            return false;
    return true;
}

ingot_model open_model(ingot_arena *arena, const char *path)
{
    ingot_model model;

    SUCCEEDS(ingot_model_open(arena, path, NULL, &model, &last_error));
    return model;
}

ingot_session start_session(ingot_arena *arena, ingot_model model)
{
    ingot_session session;

    SUCCEEDS(ingot_session_create(arena, model, NULL, &session, &last_error));
    return session;
}

void *read_file(const char *path, size_t *bytes)
{
    INGOT_ALIGNED static char contents[1 << 16];
    FILE *file = fopen(path, "rb");

    EXPECT(file);
    *bytes = fread(contents, 1, sizeof contents - 1, file);
    contents[*bytes] = 0;
    EXPECT(feof(file) && fclose(file) == 0);
    return contents;
}

const char *scratch_path(const char *name)
{
    static char path[4096];

    EXPECT(snprintf(path, sizeof path, "%s/%s", scratch, name) < (int)sizeof path);
    return path;
}

/* The scores are the softmax of twice each channel's mean, so these give 1, 2 and 5 eighths. */
ingot_tensor colors_input(void)
{
    static const float shares[] = {1, 2, 5};
    static float pixels[3 * 16];

    for (size_t i = 0; i < COUNT(pixels); i++)
        pixels[i] = logf(shares[i / 16]) / 2;
    return (ingot_tensor){"pixels", INGOT_F32, 4, {1, 3, 4, 4}, pixels, .bytes = sizeof pixels};
}

bool are_colors_scores(const ingot_tensor *scores)
{
    return scores->type == INGOT_F32 && scores->rank == 2 && scores->shape[0] == 1 &&
           scores->shape[1] == 3 && scores->bytes == 12 && NEAR(scores->data, .125f, .25f, .625f);
}

void expect_colors(ingot_arena *arena, ingot_model model)
{
    ingot_tensor input = colors_input();
    ingot_tensor output = {0};

    SUCCEEDS(ingot_run(start_session(arena, model), &input, 1, &output, 1, NULL, &last_error));
    EXPECT(are_colors_scores(&output));
}

int main(int count, char **words)
{
    static void (*const checks[])(ingot_arena *) = {
        check_arenas, check_models,    check_sessions,          check_custom_operators,
        check_text,   check_converter, check_converter_options,
    };

    EXPECT(count == 2);
    scratch = words[1];
    check_numbers();
    check_layouts();
    check_signatures();
    for (size_t i = 0; i < COUNT(checks); i++) {
        ingot_arena *arena = ingot_arena_create(NULL);

        EXPECT(arena);
        checks[i](arena);
        ingot_arena_destroy(arena);
    }
    return EXIT_SUCCESS;
}
