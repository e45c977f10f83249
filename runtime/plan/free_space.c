#include "runtime/plan/free_space.h"

#include "formats/base/invariant.h"
#include "formats/base/sizes.h"

/* The smallest gap of at least that size, or NULL. */
static space_range *smallest_gap(free_space *space, size_t bytes)
{
    space_range *best = NULL;

    for (space_range *gap = space->gaps; gap < space->gaps + space->gap_count; gap++)
        if (gap->bytes >= bytes && (!best || gap->bytes < best->bytes))
            best = gap;
    return best;
}

static void remove_gap(free_space *space, space_range *gap)
{
    *gap = space->gaps[--space->gap_count];
}

bool space_take(free_space *space, size_t bytes, space_range *range)
{
    if (bytes > SIZE_MAX / 4 || space->top > SIZE_MAX / 4)
        return false;
    bytes = round_up(size_max(bytes, 1), space->is_tight ? INGOT_ALIGNMENT : TENSOR_ALIGNMENT);

    space_range *gap = smallest_gap(space, bytes);
    *range = (space_range){gap ? gap->offset : space->top, bytes};
    if (!gap) {
        space->top += bytes;
        space->peak = size_max(space->peak, space->top);
    } else if (gap->bytes == bytes) {
        remove_gap(space, gap);
    } else {
        *gap = (space_range){gap->offset + bytes, gap->bytes - bytes};
    }
    return true;
}

static bool is_taken(const free_space *space, space_range range)
{
    for (const space_range *gap = space->gaps; gap < space->gaps + space->gap_count; gap++)
        if (gap->offset < range.offset + range.bytes && range.offset < gap->offset + gap->bytes)
            return false;
    return range.offset + range.bytes <= space->top;
}

void space_give_back(free_space *space, space_range range)
{
    bool is_sound = !HAS_ASSERTIONS || is_taken(space, range);

    ASSERT(is_sound);
    for (size_t i = space->gap_count; i--;) {
        space_range *gap = &space->gaps[i];
        if (gap->offset + gap->bytes == range.offset || range.offset + range.bytes == gap->offset) {
            range = (space_range){size_min(gap->offset, range.offset), gap->bytes + range.bytes};
            remove_gap(space, gap);
        }
    }
    if (range.offset + range.bytes == space->top) {
        space->top = range.offset;
    } else if (space->gap_count < MOST_GAPS) {
        space->gaps[space->gap_count++] = range;
    } else {
        space_range *smallest = smallest_gap(space, 0);
        if (smallest && smallest->bytes < range.bytes)
            *smallest = range;
        space->has_forgotten = true;
    }
}

void space_claim(free_space *space, space_range range)
{
    size_t end = range.offset + range.bytes;
    space_range around = range;

    if (range.offset >= space->top) {
        around = (space_range){space->top, end - space->top};
        space->top = end;
        space->peak = size_max(space->peak, end);
    }
    for (space_range *gap = space->gaps; gap < space->gaps + space->gap_count; gap++) {
        if (gap->offset <= range.offset && end <= gap->offset + gap->bytes) {
            around = *gap;
            remove_gap(space, gap);
            break;
        }
    }
    if (around.offset < range.offset)
        space_give_back(space, (space_range){around.offset, range.offset - around.offset});
    if (end < around.offset + around.bytes)
        space_give_back(space, (space_range){end, around.offset + around.bytes - end});
}
