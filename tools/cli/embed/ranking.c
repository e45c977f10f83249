#include "tools/cli/embed/ranking.h"

#include <string.h>

#include "formats/base/report.h"

static bool is_worse(const scored_line *a, const scored_line *b)
{
    return a->score < b->score || (a->score == b->score && a->index > b->index);
}

static void push(line_ranking *ranking, scored_line line)
{
    scored_line *lines = ranking->lines;
    size_t hole = ranking->count++;

    for (; hole && is_worse(&line, &lines[(hole - 1) / 2]); hole = (hole - 1) / 2)
        lines[hole] = lines[(hole - 1) / 2];
    lines[hole] = line;
}

static scored_line pop_worst(line_ranking *ranking)
{
    scored_line *lines = ranking->lines;
    scored_line worst = lines[0];
    scored_line last = lines[--ranking->count];
    size_t hole = 0;

    for (size_t child; (child = 2 * hole + 1) < ranking->count; hole = child) {
        child += child + 1 < ranking->count && is_worse(&lines[child + 1], &lines[child]);
        if (!is_worse(&lines[child], &last))
            break;
        lines[hole] = lines[child];
    }
    lines[hole] = last;
    return worst;
}

static ingot_status grow(line_ranking *ranking)
{
    size_t capacity = size_min(2 * ranking->capacity + 16, ranking->most);
    scored_line *larger = arena_allocate(ranking->memory, capacity, sizeof *larger);

    if (!larger)
        return INGOT_NO_MEMORY;
    if (ranking->count)
        memcpy(larger, ranking->lines, ranking->count * sizeof *larger);
    ranking->lines = larger;
    ranking->capacity = capacity;
    return INGOT_OK;
}

ingot_status ranking_offer(line_ranking *ranking, scored_line line)
{
    if (ranking->count == ranking->most) {
        if (!is_worse(&ranking->lines[0], &line))
            return INGOT_OK;
        arena_release_block(ranking->memory, (void *)pop_worst(ranking).text.data);
    }
    if (ranking->count == ranking->capacity)
        TRY(grow(ranking));

    char *copy = arena_take_block(ranking->memory, line.text.bytes + 1);
    if (!copy)
        return INGOT_NO_MEMORY;
    copy[line.text.bytes] = '\0';
    line.text.data = memcpy(copy, line.text.data, line.text.bytes);
    push(ranking, line);
    return INGOT_OK;
}

void ranking_sort(line_ranking *ranking)
{
    size_t count = ranking->count;

    while (ranking->count) {
        scored_line worst = pop_worst(ranking);
        ranking->lines[ranking->count] = worst;
    }
    ranking->count = count;
}
