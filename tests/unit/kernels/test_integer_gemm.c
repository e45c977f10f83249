#include <string.h>

#include "tests/unit/kernels/fixtures.h"

typedef struct {
    size_t rows;
    size_t panels;
    size_t depth;
} product_size;

/* Around the edges of tiles, of blocks of rows, and of pieces of the depth. */
static const product_size sizes[] = {{1, 1, 4},   {2, 2, 12},  {3, 3, 16},  {4, 2, 36},
                                     {5, 3, 164}, {6, 1, 384}, {7, 4, 100}, {13, 2, 2068},
                                     {61, 3, 48}, {2, 1, 0}};

/* Of byte k of a row from its zero point, or of the weight that it meets. */
typedef int pattern(size_t k);

static unsigned next_random(void)
{
    static uint32_t state = 1;

    state = state * 1664525 + 1013904223;
    return state >> 16;
}

static int anything(size_t k)
{
    (void)k;
    return (int)(next_random() % 511) - 255;
}

static int near_with_outliers(size_t k)
{
    return next_random() % 100 ? anything(k) / 16 : anything(k);
}

static int highest(size_t k)
{
    (void)k;
    return 255;
}

static int lowest(size_t k)
{
    return -highest(k);
}

/* With weights of 64, every 16 of these in one lane pass INT16_MAX by just 1. */
static int barely_too_far(size_t k)
{
    return k % 4 < 2 ? 32 : 0;
}

static int within(int x, int low, int high)
{
    return x < low ? low : x > high ? high : x;
}

/* The memory ends against a page that cannot be touched. */
static void *guarded_words(size_t slot, size_t bytes)
{
    return guarded_floats(slot, bytes / sizeof(float));
}

static void assert_defined_sums(const kernel_set *set, const integer_block *block)
{
    set->gemm_i8(block);
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t column = 0; column < block->panels * PANEL_WIDTH; column++) {
            const int8_t *panel = block->b + column / PANEL_WIDTH * PANEL_WIDTH * block->depth;
            int32_t actual = block->c[row * block->c_stride + column];
            int32_t sum = 0;

            for (size_t k = 0; k < block->depth; k++)
                sum += (block->a[row * block->a_stride + k] - block->a_zeros[row]) *
                       panel[(k / 4 * PANEL_WIDTH + column % PANEL_WIDTH) * 4 + k % 4];
            if (actual != sum)
                ck_abort_msg("%s, depth %zu: c[%zu][%zu] is %d, not %d", set->name, block->depth,
                             row, column, (int)actual, (int)sum);
        }
    }
}

/* Every other panel is small, and marked so. */
static void check_patterns(const kernel_set *set, product_size size, pattern *bytes,
                           pattern *weights)
{
    static const uint8_t marks[] = {1, 0, 1, 0};
    static const uint8_t some_zeros[] = {0, 255, 128, 7, 200};
    size_t panel_bytes = size.depth * PANEL_WIDTH;
    size_t columns = size.panels * PANEL_WIDTH;
    uint8_t *a = guarded_words(0, size.rows * size.depth);
    int8_t *b = guarded_words(1, size.panels * panel_bytes);
    int32_t *c = guarded_words(2, size.rows * columns * sizeof *c);
    uint8_t zeros[64];

    for (size_t row = 0; row < size.rows; row++) {
        zeros[row] = some_zeros[row % sizeof some_zeros];
        for (size_t k = 0; k < size.depth; k++)
            a[row * size.depth + k] = (uint8_t)within(zeros[row] + bytes(k), 0, UINT8_MAX);
    }
    for (size_t i = 0; i < size.panels * panel_bytes; i++)
        b[i] = (int8_t)(marks[i / panel_bytes] ? within(weights(i), -SMALL_WEIGHT, SMALL_WEIGHT)
                                               : within(weights(i), INT8_MIN, INT8_MAX));
    assert_defined_sums(set, &(integer_block){size.rows, size.panels, size.depth, a, size.depth,
                                              zeros, b, marks, c, columns});
}

LOOP_TEST(sums_of_bytes_are_exact_however_large_their_terms, kernel_set_count())
{
    static pattern *const bytes[] = {anything, near_with_outliers, highest, lowest, barely_too_far};
    static pattern *const weights[] = {anything, highest, lowest};
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (size_t j = 0; j < sizeof bytes / sizeof *bytes; j++)
            for (size_t k = 0; k < sizeof weights / sizeof *weights; k++)
                check_patterns(&set, sizes[i], bytes[j], weights[k]);
}

LOOP_TEST(a_false_mark_spoils_no_panel_but_its_own, kernel_set_count())
{
    enum { ROWS = 7, DEPTH = 100, COLUMNS = 2 * PANEL_WIDTH };
    static const uint8_t zeros[ROWS] = {0};
    static const uint8_t marks[] = {1, 0};
    kernel_set set = kernel_set_at((size_t)_i);
    uint8_t *a = memset(guarded_words(0, (size_t)ROWS * DEPTH), UINT8_MAX, (size_t)ROWS * DEPTH);
    int8_t *b =
        memset(guarded_words(1, (size_t)DEPTH * COLUMNS), INT8_MAX, (size_t)DEPTH * COLUMNS);
    int32_t *c = guarded_words(2, sizeof *c * ROWS * COLUMNS);

    set.gemm_i8(&(integer_block){ROWS, 2, DEPTH, a, DEPTH, zeros, b, marks, c, COLUMNS});
    for (size_t row = 0; row < ROWS; row++)
        for (size_t column = PANEL_WIDTH; column < COLUMNS; column++)
            ck_assert_int_eq(c[row * COLUMNS + column], (intmax_t)DEPTH * UINT8_MAX * INT8_MAX);
}

LOOP_TEST(rescaling_rounds_at_each_step, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++) {
        int32_t *sums = guarded_words(0, count * sizeof *sums);
        int32_t *offsets = guarded_words(1, count * sizeof *offsets);
        rescaled_row row = {count,
                            sums,
                            offsets,
                            0.3f,
                            guarded_floats(2, count),
                            guarded_floats(3, count),
                            each % 2 ? guarded_floats(4, count) : NULL,
                            guarded_floats(5, count)};

        for (size_t i = 0; i < count; i++) {
            sums[i] = anything(i) * 99991;
            offsets[i] = anything(i);
        }
        set.rescale_i32(&row);
        for (size_t i = 0; i < count; i++) {
            volatile float y = row.factor * row.scales[i];
            y = y * (float)(sums[i] + offsets[i]);
            y = y + row.bias[i];
            y = y + (row.residual ? row.residual[i] : 0);
            assert_near(row.y[i], y, 0, set.name);
        }
    }
}
