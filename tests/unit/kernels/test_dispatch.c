#include <string.h>

#include "tests/unit/kernels/fixtures.h"

LOOP_TEST(a_listed_set_has_its_name_and_every_kernel, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);

    ck_assert_str_eq(set.name, tested_set_name((size_t)_i));
    ck_assert(set.product_f32 && set.product_f64 && set.product_i64 && set.window_f32);
    ck_assert(set.activation_f32 && set.arithmetic_f32 && set.clip_f32 && set.sum_f32);
    ck_assert(set.softmax_f32 && set.layer_norm_f32 && set.transpose_32);
}

TEST(the_default_is_the_first_set)
{
    kernel_set set;

    ck_assert(kernel_set_select(NULL, true, &set));
    ck_assert_str_eq(set.name, kernel_set_name(0));
}

TEST(an_unknown_name_is_refused)
{
    kernel_set set;

    ck_assert(!kernel_set_select("abacus", true, &set));
    ck_assert(!kernel_set_select("", true, &set));
}

LOOP_TEST(no_kernel_calls_blas_where_it_is_disallowed, kernel_set_count())
{
    const char *name = tested_set_name((size_t)_i);
    kernel_set portable;
    kernel_set set;

    ck_assert(kernel_set_select("portable", false, &portable));
    ck_assert(kernel_set_select(NULL, false, &set));
    ck_assert_int_eq(kernel_set_select(name, false, &set), !strstr(name, "blas"));
    ck_assert(!set.cuts_change_bits && set.product_f64 == portable.product_f64);
}
