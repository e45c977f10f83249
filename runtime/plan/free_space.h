/* Hands out offsets in a workspace that does not exist yet, and takes them back. */
#ifndef INGOT_PLAN_FREE_SPACE_H
#define INGOT_PLAN_FREE_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Past this many gaps the smallest is forgotten, which keeps planning linear in the nodes. */
enum { MOST_GAPS = 20 };

typedef struct {
    size_t offset;
    size_t bytes;
} space_range;

typedef struct {
    size_t top;  /* all from here on is free */
    size_t peak; /* the highest top so far */
    bool has_forgotten;
    bool is_tight; /* offsets are aligned as on the smallest machines */
    uint16_t gap_count;
    space_range gaps[MOST_GAPS];
} free_space;

/* Takes the smallest gap that fits, or else grows. False if the size would overflow. */
bool space_take(free_space *space, size_t bytes, space_range *range);

/* Frees a range that was taken, and joins it with the gaps beside it. */
void space_give_back(free_space *space, space_range range);

/* Takes that very range, unless it is taken already. */
void space_claim(free_space *space, space_range range);

#endif
