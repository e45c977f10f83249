#include "tools/convert/firmware/target.h"

#include "tests/unit/support/test.h"

TEST(the_targets_that_are_listed_are_the_ones_that_are_taken)
{
    ingot_error error;

    ck_assert_str_eq(target_name(0), "cortex-m0");
    for (size_t i = 0; target_name(i); i++)
        ASSERT_OK(target_check_name(target_name(i), &error), error);
    ASSERT_FAILS(target_check_name("z80", &error), error, INGOT_BAD_ARGUMENT,
                 "no target is named \"z80\"; there are cortex-m0, ");
}
