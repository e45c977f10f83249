/* The C that release 1.0 wrote for a model still compiles, and its arena's size is still exact. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emitted/keywords.h"

/* The first run of models/keywords.txt. */
static const int8_t features[KEYWORDS_INPUT0_COUNT] = {
    -103, -71, -60, 63,  -83, -39, -69, -23,  112, 99,   -31, -76, -61, -121,
    96,   15,  23,  -86, 0,   12,  -92, -104, 71,  -122, 50,  69,  122, -41,
    -34,  -73, -88, 34,  73,  14,  -37, 50,   -12, 96,   -15, -29};
static const int8_t scores[KEYWORDS_OUTPUT0_COUNT] = {-122, -82, -127, 6, -127, -62};

static ingot_error error;

static ingot_status run_in(size_t bytes, ingot_tensor *output)
{
    INGOT_ALIGNED static unsigned char memory[KEYWORDS_ARENA_BYTES];
    ingot_arena *arena = ingot_arena_from_buffer(memory, bytes, NULL);
    ingot_tensor input = KEYWORDS_INPUT0_TENSOR(features);
    ingot_model model;
    ingot_session session;
    ingot_status status =
        ingot_model_from_memory(arena, keywords_model, sizeof keywords_model, NULL, &model, &error);

    if (status == INGOT_OK)
        status = ingot_session_create(arena, model, NULL, &session, &error);
    if (status == INGOT_OK)
        status = ingot_run(session, &input, 1, output, 1, NULL, &error);
    ingot_arena_destroy(arena);
    return status;
}

static int fail(const char *reason)
{
    fprintf(stderr, "%s: %s\n", __FILE__, reason);
    return EXIT_FAILURE;
}

int main(void)
{
    int8_t results[KEYWORDS_OUTPUT0_COUNT] = {0};
    ingot_tensor output = {.buffer = results, .capacity = sizeof results};

    if (run_in(KEYWORDS_ARENA_BYTES, &output) != INGOT_OK)
        return fail(error.message);
    if (memcmp(results, scores, sizeof scores) != 0)
        return fail("the scores have changed");
    if (run_in(KEYWORDS_ARENA_BYTES - 1, &output) != INGOT_NO_MEMORY)
        return fail("the arena's size is no longer exact");
    return EXIT_SUCCESS;
}
