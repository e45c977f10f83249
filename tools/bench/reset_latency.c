/* Resets an arena at evenly spread moments of an image model's run on another thread. Prints the
 * milliseconds of a whole run, then those of each reset. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "runtime/ingot.h"

enum { ROUNDS = 50, SIDE = 224 };

static float pixels[3][SIDE][SIDE];

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static ingot_status run_once(ingot_session session)
{
    ingot_tensor input = {.type = INGOT_F32,
                          .rank = 4,
                          .shape = {1, 3, SIDE, SIDE},
                          .data = pixels,
                          .bytes = sizeof pixels};

    return ingot_run(session, &input, 1, NULL, 0, NULL, NULL);
}

static void *run_until_reset(void *session)
{
    while (run_once(*(ingot_session *)session) == INGOT_OK)
        continue;
    return NULL;
}

/* Its first run has touched every page, as in an app, so the reset has all of them to unmap. */
static ingot_session warm_session(ingot_arena *arena, const char *path)
{
    ingot_model model;
    ingot_session session;
    ingot_error error = {.message = "the model does not take one 224x224 picture"};

    if (ingot_model_open(arena, path, NULL, &model, &error) ||
        ingot_session_create(arena, model, NULL, &session, &error) || run_once(session)) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    return session;
}

int main(int count, char **arguments)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    const char *path = count == 2 ? arguments[1] : NULL;
    ingot_session session = warm_session(arena, path);
    double start = now_ms();

    run_once(session);

    double run_ms = now_ms() - start;
    printf("%f\n", run_ms);
    for (int round = 0; round < ROUNDS; round++) {
        long wait = (long)(run_ms * 1e6 * (round + 0.5) / ROUNDS);
        pthread_t runner;

        if (pthread_create(&runner, NULL, run_until_reset, &session) != 0)
            return EXIT_FAILURE;
        nanosleep(&(struct timespec){wait / 1000000000, wait % 1000000000}, NULL);
        start = now_ms();
        ingot_arena_reset(arena);
        printf("%f\n", now_ms() - start);
        pthread_join(runner, NULL);
        session = warm_session(arena, path);
    }
    ingot_arena_destroy(arena);
    return EXIT_SUCCESS;
}
