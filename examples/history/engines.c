/* A browser's search of its history, over a long life: it switches between two engines in one
 * arena, some starts fail halfway, and the memory stays where it was.
 *
 *     cc -Iruntime examples/history/engines.c -Lbuild -lingot -Wl,-rpath,build -o build/engines
 *     build/engines static.ingot contextual.ingot
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ingot.h"

enum { CYCLES = 1000, TITLES = 4, MOST_DIMENSIONS = 1024 };

static const char *const texts[TITLES + 1] = {
    "Overnight trains from Vienna to Venice", "Why your sourdough bread comes out flat",
    "Reading a core dump with a debugger", "Ten easy chords for the guitar",
    "baking a better loaf of bread" /* the query */};

/* The app's allocator, which refuses once `credit` has run out. */
typedef struct {
    size_t live_bytes;
    unsigned credit;
} budget;

static void *allocate(void *context, size_t bytes)
{
    budget *memory = context;
    void *block = memory->credit ? malloc(bytes) : NULL;

    if (block) {
        memory->credit--;
        memory->live_bytes += bytes;
    }
    return block;
}

static void release(void *context, void *block, size_t bytes)
{
    ((budget *)context)->live_bytes -= bytes;
    free(block);
}

/* The vectors have length 1, so their product is their cosine. */
static size_t nearest_title(const float *vectors, size_t dimensions)
{
    float cosines[TITLES] = {0};
    size_t best = 0;

    for (size_t title = 0; title < TITLES; title++) {
        for (size_t i = 0; i < dimensions; i++)
            cosines[title] += vectors[title * dimensions + i] * vectors[TITLES * dimensions + i];
        best = cosines[title] > cosines[best] ? title : best;
    }
    return best;
}

/* The same for both kinds of engine. It cleans nothing up, wherever it fails. */
static ingot_status search(ingot_arena *arena, const char *path, size_t *best, ingot_error *error)
{
    static float vectors[(TITLES + 1) * MOST_DIMENSIONS];
    ingot_text given[TITLES + 1];
    ingot_embedder_info info; /* an app would keep `info.space` with its index */
    ingot_model model;
    ingot_session session;

    for (size_t i = 0; i <= TITLES; i++)
        given[i] = (ingot_text){.data = texts[i], .bytes = strlen(texts[i])};
    if (ingot_model_open(arena, path, NULL, &model, error) ||
        ingot_model_embedder(model, &info, error) ||
        ingot_session_create(arena, model, &(ingot_session_options){.threads = 2}, &session,
                             error) ||
        ingot_embed(session, given, TITLES + 1, vectors, sizeof vectors / sizeof *vectors, NULL,
                    NULL, error))
        return error->status;
    *best = nearest_title(vectors, info.dimensions);
    return INGOT_OK;
}

/* 0 where the system does not tell. */
static long private_kilobytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[128];
    long kilobytes = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssAnon:", 8) == 0)
            kilobytes = strtol(line + 8, NULL, 10);
    if (status)
        fclose(status);
    return kilobytes;
}

int main(int count, char **arguments)
{
    budget memory = {.credit = 1};
    ingot_arena_options options = {.allocator = {allocate, release, &memory}};
    ingot_arena *arena = count == 3 ? ingot_arena_create(&options) : NULL;
    int failures = 0;

    if (!arena) {
        fputs("usage: engines STATIC.ingot CONTEXTUAL.ingot\n", stderr);
        return 2;
    }
    for (int cycle = 1; cycle <= CYCLES; cycle++) {
        /* Every seventh start runs out of memory somewhere, and every 31st has lost its file. */
        const char *path = cycle % 31 ? arguments[1 + cycle % 2] : "lost.ingot";
        ingot_error error;
        size_t best = 0;

        memory.credit = cycle % 7 ? 1000 : (unsigned)cycle % 5;
        if (search(arena, path, &best, &error) != INGOT_OK) {
            if (failures++ < 5)
                fprintf(stderr, "cycle %d: %s\n", cycle, error.message);
        } else if (cycle <= 2) {
            printf("%s: %s\n", path, texts[best]);
        }
        ingot_arena_reset(arena);
        if (cycle == 10 || cycle % 250 == 0)
            printf("cycle %4d: %3d failed starts, %zu bytes held, %ld KB of private memory\n",
                   cycle, failures, memory.live_bytes, private_kilobytes());
    }
    ingot_arena_destroy(arena);
    return memory.live_bytes != 0;
}
