#include <string.h>

#include "tests/unit/kernels/fixtures.h"

LOOP_TEST(a_listed_set_has_its_name_and_every_kernel, kernel_set_count())
{
    kernel_set set = kernel_set_at((size_t)_i);
    void (*kernel)(void);

    ck_assert_str_eq(set.name, tested_set_name((size_t)_i));
    /* From this member on there are only functions, so one that is added is checked too. */
    for (size_t at = offsetof(kernel_set, gemm_f32); at < sizeof set; at += sizeof kernel) {
        memcpy(&kernel, (const char *)&set + at, sizeof kernel);
        ck_assert_msg(kernel, "no kernel at byte %zu", at);
    }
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
    ck_assert(!set.cuts_change_bits && set.gemm_f64 == portable.gemm_f64);
}
