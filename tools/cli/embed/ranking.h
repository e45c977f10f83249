/* Keeps the best of any number of scored lines. Of equal scores, the earlier line is better. */
#ifndef INGOT_EMBED_RANKING_H
#define INGOT_EMBED_RANKING_H

#include "runtime/memory/arena.h"

typedef struct {
    float score;
    uint64_t index;  /* from 0 */
    ingot_text text; /* in a ranking, a copy with a NUL after it */
} scored_line;

/* Set the first two, and zero the rest. */
typedef struct {
    arena_call *memory;
    size_t most;
    scored_line *lines; /* a heap with the worst on top, until it is sorted */
    size_t count;
    size_t capacity;
} line_ranking;

ingot_status ranking_offer(line_ranking *ranking, scored_line line);

/* Puts the best first. No more may be offered. */
void ranking_sort(line_ranking *ranking);

#endif
