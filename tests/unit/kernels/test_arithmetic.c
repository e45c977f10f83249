#include <math.h>

#include "tests/unit/kernels/fixtures.h"

/* Rounding a double result gives the correctly rounded float, so there is no tolerance. */
static float defined(arithmetic_kind kind, double a, double b)
{
    const double values[ARITHMETIC_COUNT] = {
        a + b, a - b, a * b, a / b, fmin(a, b), fmax(a, b), a < 0 ? a * b : a};

    return isnan(a) || (isnan(b) && kind != ARITHMETIC_PRELU) ? NAN : (float)values[kind];
}

static float *with_special_values(size_t slot, size_t count)
{
    static const float specials[] = {NAN, INFINITY, -INFINITY, 0};
    float *x = guarded_floats(slot, count);

    for (size_t i = 0; i < count; i++)
        if (x[i] > 0.6f)
            x[i] = specials[(size_t)(x[i] * 1000) % COUNT_OF(specials)];
    return x;
}

LOOP_TEST(arithmetic_is_exact_and_keeps_nan, ARITHMETIC_COUNT *kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i / ARITHMETIC_COUNT);
    arithmetic_kind kind = (arithmetic_kind)(_i % ARITHMETIC_COUNT);

    for (size_t each = 0, count = 0; (count = edge_length(each / 4)); each++) {
        operand_f32 a = {with_special_values(0, each & 1 ? 1 : count), each & 1};
        operand_f32 b = {with_special_values(1, each & 2 ? 1 : count), each & 2};
        float *y = guarded_floats(2, count);
        set.arithmetic_f32(kind, a, b, y, count);
        for (size_t i = 0; i < count; i++)
            assert_near(y[i], defined(kind, a.data[a.repeats ? 0 : i], b.data[b.repeats ? 0 : i]),
                        0, set.name);
    }
}

LOOP_TEST(clip_is_exact_and_keeps_nan, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, count = 0; (count = edge_length(each)); each++) {
        const float *x = with_special_values(0, count);
        float *y = guarded_floats(1, count);
        set.clip_f32(-0.5f, 0.25f, x, y, count);
        for (size_t i = 0; i < count; i++)
            assert_near(y[i], isnan(x[i]) ? NAN : fminf(fmaxf(x[i], -0.5f), 0.25f), 0, set.name);
    }
}

static double reduced_by_definition(arithmetic_kind kind, const float *x, size_t terms,
                                    size_t stride)
{
    double total = x[0];

    for (size_t i = 1; i < terms; i++) {
        double term = x[i * stride];
        if (kind == ARITHMETIC_ADD || isnan(term) || isnan(total))
            total += term;
        else if (kind == ARITHMETIC_MULTIPLY)
            total *= term;
        else
            total = kind == ARITHMETIC_MINIMUM ? fmin(total, term) : fmax(total, term);
    }
    return total;
}

LOOP_TEST(reductions_go_along_rows_and_across_them_and_keep_a_nan, kernel_set_count())
{
    static const arithmetic_kind kinds[] = {ARITHMETIC_ADD, ARITHMETIC_MULTIPLY, ARITHMETIC_MINIMUM,
                                            ARITHMETIC_MAXIMUM};
    kernel_set set = kernel_set_at((size_t)_i);

    for (size_t each = 0, width = 0; (width = edge_length(each)); each++) {
        size_t rows = 1 + each * 5 % 19;
        float *x = guarded_floats(0, rows * width);
        reduce_block blocks[] = {{x, rows, width, width, 1}, {x, width, 1, rows, width}};

        x[each * 7 % (rows * width)] = NAN;
        for (size_t form = 0; form < 2 * COUNT_OF(kinds); form++) {
            const reduce_block *block = &blocks[form % 2];
            float *y = guarded_floats(1, block->count);
            set.reduce_f32(kinds[form / 2], block, y);
            for (size_t i = 0; i < block->count; i++)
                assert_near(y[i],
                            reduced_by_definition(kinds[form / 2], x + i * block->stride,
                                                  block->terms, block->term_stride),
                            1e-5, set.name);
        }
    }
}
