#include <string.h>

#include "tests/unit/support/process.h"
#include "tools/cli/embed/ranking.h"

enum { SCORES = 50, LINES = 4 * SCORES };

static const size_t sizes[] = {1, 2, 7, 17, LINES, 10000000};

/* Each run of lines has every score once, in a shuffled order. */
LOOP_TEST(the_best_lines_come_first_and_ties_go_by_position, COUNT_OF(sizes))
{
    ingot_arena *arena = ingot_arena_create(NULL);
    arena_call call;
    line_ranking ranking = {.memory = &call, .most = sizes[_i]};

    REQUIRE(arena_begin(&call, arena, NULL) == INGOT_OK);
    for (uint64_t i = 0; i < LINES; i++) {
        char letter = (char)('a' + i % 26);
        scored_line line = {-(float)((7 * i + 3) % SCORES), i, {.data = &letter, .bytes = 1}};
        REQUIRE(ranking_offer(&ranking, line) == INGOT_OK);
    }
    ranking_sort(&ranking);
    ck_assert_uint_eq(ranking.count, size_min(sizes[_i], LINES));
    for (size_t place = 0; place < ranking.count; place++) {
        const scored_line *line = &ranking.lines[place];
        REQUIRE((size_t)-line->score == place / 4 && line->index / SCORES == place % 4);
        REQUIRE(strcmp(line->text.data, (char[]){(char)('a' + line->index % 26), '\0'}) == 0);
    }
    arena_leave(&call, INGOT_OK);
    ingot_arena_destroy(arena);
}
