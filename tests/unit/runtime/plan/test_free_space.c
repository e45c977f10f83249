#include "runtime/plan/free_space.h"

#include "formats/base/config.h"
#include "tests/unit/support/process.h"

static space_range take(free_space *space, size_t units)
{
    space_range range = {0};

    REQUIRE(space_take(space, units * TENSOR_ALIGNMENT, &range));
    return range;
}

TEST(the_smallest_gap_that_fits_is_taken_and_neighbours_merge)
{
    free_space space = {0};
    space_range ranges[] = {{0, 4}, {0, 1}, {0, 2}, {0, 1}};

    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        ranges[i] = take(&space, ranges[i].bytes);
    space_give_back(&space, ranges[0]);
    space_give_back(&space, ranges[2]);
    ck_assert_uint_eq(take(&space, 2).offset, ranges[2].offset);
    space_give_back(&space, ranges[2]);
    space_give_back(&space, ranges[1]);

    space_range merged = take(&space, 7);
    ck_assert_uint_eq(merged.offset, 0);
    space_give_back(&space, merged);
    space_give_back(&space, ranges[3]);
    ck_assert_uint_eq(space.top, 0);
    ck_assert_uint_eq(space.peak / TENSOR_ALIGNMENT, 8);
}

TEST(live_ranges_never_overlap_however_many_gaps_there_are)
{
    enum { SLOTS = 10 * MOST_GAPS };
    space_range live[SLOTS] = {0};
    free_space space = {0};

    for (int step = 0; step < 20000; step++) {
        space_range *slot = &live[(int)((test_random() + 1) * SLOTS / 2) % SLOTS];
        size_t bytes = (size_t)((test_random() + 1) * 500);
        if (slot->bytes) {
            space_give_back(&space, *slot);
            slot->bytes = 0;
            continue;
        }
        REQUIRE(space_take(&space, bytes, slot) && slot->bytes >= bytes);
        REQUIRE(slot->offset % TENSOR_ALIGNMENT == 0 && slot->offset + slot->bytes <= space.peak);
        for (const space_range *other = live; other < live + SLOTS; other++)
            REQUIRE(other == slot || !other->bytes ||
                    other->offset + other->bytes <= slot->offset ||
                    slot->offset + slot->bytes <= other->offset);
    }
}

TEST(sizes_that_would_overflow_are_refused)
{
    free_space space = {0};
    space_range range;

    ck_assert(!space_take(&space, SIZE_MAX, &range));
    ck_assert(space_take(&space, SIZE_MAX / 4, &range));
    ck_assert(!space_take(&space, SIZE_MAX / 4, &range));
}

TEST(claims_in_any_order_leave_the_rest_free)
{
    const size_t unit = TENSOR_ALIGNMENT;
    free_space space = {0};
    space_range range;

    space_claim(&space, (space_range){5 * unit, unit});
    space_claim(&space, (space_range){unit, 2 * unit});
    space_claim(&space, (space_range){unit, 2 * unit});
    ck_assert(space_take(&space, 2 * unit, &range));
    ck_assert_uint_eq(range.offset, 3 * unit);
    ck_assert(space_take(&space, unit, &range));
    ck_assert_uint_eq(range.offset, 0);
    ck_assert(space_take(&space, unit, &range));
    ck_assert_uint_eq(range.offset, 6 * unit);
}
