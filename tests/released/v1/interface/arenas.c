/* Who owns memory, and what a reset does to handles. */
#include <stdlib.h>

#include "expect.h"

#define COLORS "models/colors.ingot"

static void *allocate(void *held, size_t bytes)
{
    *(size_t *)held += bytes;
    return malloc(bytes);
}

static void release(void *held, void *memory, size_t bytes)
{
    *(size_t *)held -= bytes;
    free(memory);
}

static void an_allocator_gets_back_all_that_it_gave(void)
{
    size_t held = 0;
    ingot_allocator allocator = {.allocate = allocate, .release = release, .context = &held};
    ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.allocator = allocator});

    expect_colors(arena, open_model(arena, COLORS));
    EXPECT(held > 0);
    ingot_arena_destroy(arena);
    EXPECT(held == 0);
    ingot_arena_destroy(NULL);
}

static void a_reset_makes_handles_stale_and_children_too(ingot_arena *arena)
{
    size_t empty = ingot_arena_used(arena);
    ingot_arena *child = ingot_arena_create(&(ingot_arena_options){.parent = arena});
    ingot_model model = open_model(arena, COLORS);
    ingot_session session = start_session(child, model);
    ingot_model_info info = {0};

    EXPECT(model.arena == arena && session.arena == child && ingot_arena_used(arena) > empty);
    SUCCEEDS(ingot_arena_reset(arena));
    EXPECT(ingot_arena_used(arena) == empty);
    FAILS(ingot_model_describe(model, &info, &last_error), INGOT_STALE);
    FAILS(ingot_session_reset_state(session, &last_error), INGOT_STALE);
    expect_colors(child, open_model(arena, COLORS));
}

static void a_limit_is_kept(void)
{
    ingot_arena_options options = {.max_bytes = 1 << 14};
    ingot_arena *arena = ingot_arena_create(&options);
    size_t empty = ingot_arena_used(arena);
    ingot_model model;

    FAILS(ingot_model_open(arena, "models/wordpiece_bert.ingot", &(ingot_model_options){.copy = 1},
                           &model, &last_error),
          INGOT_NO_MEMORY);
    EXPECT(last_error.needed_bytes > options.max_bytes && ingot_arena_used(arena) == empty);
    ingot_arena_destroy(arena);
}

static void a_buffer_serves_as_an_arena(void)
{
    static char buffer[1 << 16];
    ingot_arena *arena = ingot_arena_from_buffer(buffer + 1, sizeof buffer - 1, NULL);

    EXPECT(arena);
    expect_colors(arena, open_model(arena, COLORS));
    ingot_arena_destroy(arena);
    EXPECT(!ingot_arena_from_buffer(buffer, 8, NULL));
}

void check_arenas(ingot_arena *arena)
{
    an_allocator_gets_back_all_that_it_gave();
    a_reset_makes_handles_stale_and_children_too(arena);
    a_limit_is_kept();
    a_buffer_serves_as_an_arena();
}
