#include "tests/unit/runtime/ops/nodes.h"

static const char *repeated(const char *head, const char *element, int count)
{
    for (int i = 0; i < count; i++)
        head = test_format("%s %s", head, element);
    return head;
}

TEST(sums_of_the_largest_bytes_do_not_saturate)
{
    assert_nodes_give("y = MatMulInteger(a,b);",
                      test_format("%s; %s", repeated("u8[1,64]", "255", 64),
                                  repeated("i8[64,17]", repeated("", "127", 17), 64)),
                      repeated("i32[1,17]", "2072640", 17));
}

TEST(a_vector_of_zero_points_follows_the_rows_or_the_columns)
{
    assert_nodes_give("y = MatMulInteger(a,b,c,d);",
                      "u8[2,1] 5 7; u8[1,2] 200 3; u8[2] 1 2; u8[2] 100 4",
                      "i32[2,2] 400 -4 500 -5");
}

TEST(zero_points_must_suit_their_matrix)
{
    ingot_error error;

    ck_assert_int_eq(try_model("input x u8[1,1]; weight w u8[1,2] 1 2; weight z u8[3] 1 2 3;"
                               "y = MatMulInteger(x,w,,z); output y;",
                               "u8[1,1] 1", &error),
                     INGOT_BAD_MODEL);
}
