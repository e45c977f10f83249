#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

#define BOXES "f32[1,3,4] 0 0 2 2 0 1 2 3 5 5 6 6; f32[1,1,3] 0.5 0.75 0.25"

TEST(boxes_are_limited_by_count_overlap_and_score)
{
    assert_nodes_give("y = NonMaxSuppression(a,b,c); z = NonMaxSuppression(a,b,c,d);"
                      "w = NonMaxSuppression(a,b,c,d,d);",
                      BOXES "; i64[1] 9223372036854775807; f32[1] 0.5",
                      "i64[2,3] 0 0 1 0 0 2; i64[3,3] 0 0 1 0 0 0 0 0 2; i64[1,3] 0 0 1");
}

TEST(no_box_may_be_selected)
{
    assert_nodes_give("y = NonMaxSuppression(a,b);", BOXES, "i64[0,3]");
    assert_nodes_give("y = NonMaxSuppression(a,b,c);", "f32[1,0,4]; f32[1,2,0]; i64[] 5",
                      "i64[0,3]");
}

TEST(every_box_needs_a_score)
{
    assert_nodes_fail("y = NonMaxSuppression(a,b);", "f32[1,1,4] 0 0 1 1; f32[1,1,2] 1 2",
                      INGOT_BAD_MODEL, "expected boxes [B,N,4]");
}

/* Of boxes with whole corners, in order. */
static bool overlap_by_over_a_quarter(const double *a, const double *b)
{
    double shared =
        fmax(fmin(a[2], b[2]) - fmax(a[0], b[0]), 0) * fmax(fmin(a[3], b[3]) - fmax(a[1], b[1]), 0);

    return 4 * shared > (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared;
}

/* In a wide field hundreds are kept. In a narrow one, even a few take a search through all. */
LOOP_TEST(many_boxes_are_suppressed_as_they_would_be_one_by_one, 3)
{
    enum { COUNT = 1001, TOP_SCORE = 200 };
    size_t most = (size_t[]){COUNT, 30, 20}[_i];
    double *boxes = random_integers((size_t)4 * COUNT, 0, _i < 2 ? 150 : 14);
    const double *scores = random_integers(COUNT, 0, TOP_SCORE);
    double *kept = test_allocate((size_t)3 * COUNT * sizeof *kept);
    size_t count = 0;

    for (size_t i = 0; i < (size_t)4 * COUNT; i++)
        boxes[i] = i % 4 < 2 ? boxes[i] : boxes[i - 2] + 8 + fmod(boxes[i], 5);
    for (int score = TOP_SCORE; score > 10; score--) {
        for (size_t i = 0; i < COUNT && count < most; i++) {
            bool is_kept = scores[i] == score;
            for (size_t k = 0; is_kept && k < count; k++)
                is_kept =
                    !overlap_by_over_a_quarter(boxes + 4 * i, boxes + 4 * (size_t)kept[3 * k + 2]);
            if (is_kept) {
                kept[3 * count] = kept[3 * count + 1] = 0;
                kept[3 * count++ + 2] = (double)i;
            }
        }
    }
    assert_threads_agree_on(
        test_format(
            "input b f32[1,?,4]; input s f32[1,1,?]; weight m i64[1] %zu; weight o f32[1] 0.25;"
            "weight t f32[1] 10; y = NonMaxSuppression(b,s,m,o,t); output y;",
            most),
        &(tensor_list){{tensor_of_numbers(INGOT_F32, "1,1001,4", boxes),
                        tensor_of_numbers(INGOT_F32, "1,1,1001", scores)},
                       2},
        tensor_of_numbers(INGOT_I64, test_format("%zu,3", count), kept));
}
