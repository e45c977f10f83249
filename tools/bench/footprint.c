/* Prints the private memory of this whole process, in KB, after MiniLM has run on 128 tokens. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/ingot.h"

enum { TOKENS = 128, INPUTS = 3 };

static long private_kilobytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kilobytes = -1;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0)
            kilobytes = strtol(line + 8, NULL, 10);
    if (status)
        fclose(status);
    return kilobytes;
}

int main(int count, char **arguments)
{
    int64_t ones[TOKENS];
    ingot_tensor inputs[INPUTS];
    ingot_tensor output = {0};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model model;
    ingot_session session;
    ingot_error error = {.message = "usage: footprint MINILM.ingot"};

    for (int i = 0; i < TOKENS; i++)
        ones[i] = 1;
    for (int i = 0; i < INPUTS; i++)
        inputs[i] = (ingot_tensor){
            .type = INGOT_I64, .rank = 2, .shape = {1, TOKENS}, .data = ones, .bytes = sizeof ones};
    if (count != 2 || ingot_model_open(arena, arguments[1], NULL, &model, &error) ||
        ingot_session_create(arena, model, NULL, &session, &error) ||
        ingot_run(session, inputs, INPUTS, &output, 1, NULL, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    printf("%ld\n", private_kilobytes());
    ingot_arena_destroy(arena);
    return EXIT_SUCCESS;
}
