#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(a_nan_is_greatest_and_the_earlier_of_equals_is_first)
{
    assert_nodes_give("y,z = TopK(a,b);", "f32[4] 2 nan 1 2; i64[1] 3",
                      "f32[3] nan 2 2; i64[3] 1 0 3");
    assert_nodes_give("y,z = TopK(a,b) largest=0 axis=0;", "i8[3,2] 2 5 1 5 2 -4; i64[1] 2",
                      "i8[2,2] 1 -4 2 5; i64[2,2] 1 2 0 0");
}

TEST(k_runs_from_zero_to_the_size_of_the_axis)
{
    assert_nodes_give("y,z = TopK(a,b);", "f32[1] 1; i64[1] 0", "f32[0]; i64[0]");
    assert_nodes_fail("y,z = TopK(a,b);", "f32[1] 1; i64[1] 2", INGOT_BAD_MODEL, "k = 2");
    assert_nodes_fail("y,z = TopK(a,b);", "f32[1] 1; i64[1] -1", INGOT_BAD_MODEL, "k = -1");
}

LOOP_TEST(long_shuffled_lines_come_out_sorted_on_any_threads, 3)
{
    enum { LINES = 9, LENGTH = 1009 }; /* a prime, so that any step visits every number */
    const size_t k = (size_t[]){1, 100, LENGTH}[_i];
    float *x = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("9,1009", &x)}, 1};
    ingot_tensor output = floats_to_fill(test_format("9,%zu", k), &y);

    for (size_t line = 0; line < LINES; line++) {
        for (size_t i = 0; i < LENGTH; i++)
            x[line * LENGTH + i] = (float)(line + i * (1 + 111 * line) % LENGTH);
        for (size_t i = 0; i < k; i++)
            y[line * k + i] = (float)(line + LENGTH - 1 - i);
    }
    assert_threads_agree_on(
        test_format("opset 9; input x f32[?,?]; y,z = TopK(x) k=%zu; output y;", k), &inputs,
        output);
}

typedef struct {
    double value;
    size_t place;
} placed_number;

/* The greatest first, and before all a NaN. */
static int compare_placed(const void *first, const void *second)
{
    const placed_number *a = first;
    const placed_number *b = second;

    if (!isnan(a->value) != !isnan(b->value))
        return isnan(a->value) ? -1 : 1;
    if (a->value > b->value || a->value < b->value)
        return a->value > b->value ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

/* The last two have keys that differ only in the bits that the sort has no room for. */
static const struct {
    ingot_type type;
    double reach;
    double step;
    double outlier;
} spreads[] = {{INGOT_F32, 500, 0.25, NAN},   {INGOT_F32, 1, 1, -0.0},
               {INGOT_I8, 127, 1, -128},      {INGOT_I32, 2e9, 1, 0},
               {INGOT_I64, 1000, 1, 5000},    {INGOT_I64, 1000, 1, -0x1p63},
               {INGOT_F64, 1000, 5e-324, NAN}};

LOOP_TEST(long_lines_are_ordered_as_by_a_stable_sort, 3 * COUNT_OF(spreads))
{
    enum { COUNT = 3001 };
    size_t k = (size_t[]){20, 700, COUNT}[_i % 3];
    ingot_type type = spreads[_i / 3].type;
    double *x = random_integers(COUNT, -spreads[_i / 3].reach, spreads[_i / 3].reach);
    placed_number *sorted = test_allocate(COUNT * sizeof *sorted);
    double *places = test_allocate(COUNT * sizeof *places);

    for (size_t i = 0; i < COUNT; i++) {
        x[i] = i % 500 == 7 ? spreads[_i / 3].outlier : x[i] * spreads[_i / 3].step;
        sorted[i] = (placed_number){x[i], i};
    }
    qsort(sorted, COUNT, sizeof *sorted, compare_placed);
    for (size_t i = 0; i < COUNT; i++)
        places[i] = (double)sorted[i].place;
    assert_threads_agree_on(
        test_format("input x %s[%d]; weight k i64[1] %zu; v,y = TopK(x,k); output y;",
                    ingot_type_name(type), COUNT, k),
        &(tensor_list){{tensor_of_numbers(type, "3001", x)}, 1},
        tensor_of_numbers(INGOT_I64, test_format("%zu", k), places));
}

TEST(a_line_that_defeats_the_pivots_is_sorted_too)
{
    enum { COUNT = 4096 };
    double *x = test_allocate(COUNT * sizeof *x);
    double *places = test_allocate(COUNT * sizeof *places);
    size_t *left = test_allocate(COUNT * sizeof *left);
    size_t count = COUNT;
    size_t next = 0;

    for (size_t i = 0; i < COUNT; i++)
        left[i] = i;
    /* Follows the partitions, and gives two of each one's three samples the greatest numbers. */
    for (; count > 16; count -= 2) {
        size_t high = count - count / 4;
        x[left[high]] = (double)(COUNT - ++next);
        x[left[count / 2]] = (double)(COUNT - ++next);
        left[count / 2] = left[count - 1];
        memmove(left + high, left + high + 1, (count - 2 - high) * sizeof *left);
    }
    while (count)
        x[left[--count]] = (double)(COUNT - ++next);
    for (size_t i = 0; i < COUNT; i++)
        places[(size_t)x[i]] = (double)i;
    assert_threads_agree_on(
        "input x f32[4096]; weight k i64[1] 4096; v,y = TopK(x,k) largest=0; output y;",
        &(tensor_list){{tensor_of_numbers(INGOT_F32, "4096", x)}, 1},
        tensor_of_numbers(INGOT_I64, "4096", places));
}
