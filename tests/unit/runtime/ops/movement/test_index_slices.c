#include "tests/unit/runtime/ops/nodes.h"

TEST(a_tuple_picks_a_slice_of_its_own_batch)
{
    assert_nodes_give("y = GatherND(a,b) batch_dims=1;", "u8[2,2,2] 1 2 3 4 5 6 7 8; i64[2,1] -1 0",
                      "u8[2,2] 3 4 5 6");
    assert_nodes_give("y = GatherND(a,b);", "f32[2,2] 1 2 3 4; i64[0,2]", "f32[0]");
}

TEST(repeated_tuples_are_applied_in_order)
{
    assert_nodes_give("opset 18; y = ScatterND(a,b,c); z = ScatterND(a,b,c) reduction='add';"
                      "w = ScatterND(a,b,c) reduction='min';",
                      "f32[2,2] 1 2 3 4; i64[2,1] 1 -1; f32[2,2] 5 1 7 8",
                      "f32[2,2] 1 2 7 8; f32[2,2] 1 2 15 13; f32[2,2] 1 2 3 1");
}

TEST(scattering_overwrites_only_what_nothing_else_reads)
{
    const char *inputs = "f32[3] 1 2 3; i64[3,1] 1 2 0; f32[3] 4 5 6";

    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,c);", inputs, "f32[3] 6 4 5");
    assert_nodes_give("t = Neg(c); y = ScatterND(a,b,t);", inputs, "f32[3] -6 -4 -5");
    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,t);", inputs, "f32[3] -3 -1 -2");
    assert_nodes_give("t = Neg(a); y = ScatterND(t,b,c); z = Abs(t);", inputs,
                      "f32[3] 6 4 5; f32[3] 1 2 3");
}

TEST(a_tuple_that_does_not_fit_is_an_error)
{
    assert_nodes_fail("y = GatherND(a,b);", "f32[2,1] 1 2; i64[2] 1 1", INGOT_BAD_MODEL,
                      "index 1, at position 1, is out of range for axis 1");
    assert_nodes_fail("y = GatherND(a,b);", "f32[2] 1 2; i64[2] 0 0", INGOT_BAD_MODEL,
                      "do not fit");
    assert_nodes_fail("y = GatherND(a,b);", "f32[2] 1 2; i64[] 0", INGOT_BAD_MODEL, "do not fit");
    assert_nodes_fail("y = ScatterND(a,b,c);", "f32[1,2] 1 2; i64[1] 0; f32[1] 0", INGOT_BAD_MODEL,
                      "expected updates of f32[2]");
}

LOOP_TEST(thousands_of_single_elements_are_gathered_and_scattered, 4)
{
    enum { ROWS = 3, SIZE = 50, COUNT = 7001 };
    ingot_type type = (ingot_type[]){INGOT_U8, INGOT_I16, INGOT_F32, INGOT_F64}[_i];
    const char *head =
        test_format("opset 18; input x %s[3,50]; input i i64[...];", ingot_type_name(type));
    double *x = random_integers((size_t)ROWS * SIZE, 0, 99);
    const double *indices = random_integers((size_t)ROWS * COUNT, -SIZE, SIZE - 1);
    double *tuples = test_allocate((size_t)2 * ROWS * COUNT * sizeof *tuples);
    double *own = test_allocate((size_t)ROWS * COUNT * sizeof *own);
    double *shared = test_allocate((size_t)ROWS * COUNT * sizeof *shared);
    const double *updates = random_integers((size_t)ROWS * COUNT, 0, 99);
    tensor_list inputs = {
        {tensor_of_numbers(type, "3,50", x), tensor_of_numbers(INGOT_I64, "3,7001", indices)}, 2};

    for (size_t row = 0, i = 0; row < ROWS; row++) {
        for (size_t k = 0; k < COUNT; k++, i++) {
            own[i] = x[row * SIZE + (size_t)(indices[i] + SIZE) % SIZE];
            shared[i] = x[row * SIZE + (size_t)(indices[k] + SIZE) % SIZE];
            tuples[2 * i] = (double)row;
            tuples[2 * i + 1] = indices[i];
        }
    }
    assert_threads_agree_on(test_format("%s y = GatherElements(x,i) axis=1; output y;", head),
                            &inputs, tensor_of_numbers(type, "3,7001", own));
    inputs.items[1] = tensor_of_numbers(INGOT_I64, "3,7001,1", indices);
    assert_threads_agree_on(test_format("%s y = GatherND(x,i) batch_dims=1; output y;", head),
                            &inputs, tensor_of_numbers(type, "3,7001", own));
    inputs.items[1] = tensor_of_numbers(INGOT_I64, "7001", indices);
    assert_threads_agree_on(test_format("%s y = Gather(x,i) axis=1; output y;", head), &inputs,
                            tensor_of_numbers(type, "3,7001", shared));

    inputs.items[1] = tensor_of_numbers(INGOT_I64, "3,7001,2", tuples);
    inputs.items[inputs.count++] = tensor_of_numbers(type, "3,7001", updates);
    for (size_t i = 0; i < (size_t)ROWS * COUNT; i++) {
        double *place = &x[i / COUNT * SIZE + (size_t)(indices[i] + SIZE) % SIZE];
        *place = type == INGOT_F32 ? *place + updates[i] : updates[i];
    }
    assert_threads_agree_on(
        test_format("%s input u %s[3,7001]; y = ScatterND(x,i,u) reduction='%s'; output y;", head,
                    ingot_type_name(type), type == INGOT_F32 ? "add" : "none"),
        &inputs, tensor_of_numbers(type, "3,50", x));
}

TEST(whole_rows_are_combined_in_order)
{
    assert_nodes_give(
        "opset 18; y = ScatterND(a,b,c) reduction='add'; z = ScatterND(a,b,c) reduction='min';",
        "f32[1,8] 1 2 3 4 5 6 7 8; i64[2,1] 0 -1; f32[2,8] 4 4 4 4 4 4 4 4 0 0 9 9 9 9 9 nan",
        "f32[1,8] 5 6 16 17 18 19 20 nan; f32[1,8] 0 0 3 4 4 4 4 nan");
}
