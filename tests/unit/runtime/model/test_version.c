#include "tests/unit/support/test.h"

TEST(the_version_number_spells_the_version)
{
    ck_assert_str_eq(test_format("%d.%d.%d", INGOT_VERSION_NUMBER / 1000000,
                                 INGOT_VERSION_NUMBER / 1000 % 1000, INGOT_VERSION_NUMBER % 1000),
                     INGOT_VERSION);
    ck_assert_str_eq(ingot_version(), INGOT_VERSION);
}
