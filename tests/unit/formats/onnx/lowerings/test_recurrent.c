#include <string.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(steps_past_a_length_keep_the_state_and_give_zeros)
{
    const char *inputs = "f32[2,2,1] 1 2 -1 20; f32[1,1,1] 1; i32[2] 2 1";

    assert_nodes_give("y,z = RNN(a,b,b,,c) hidden_size=1;", inputs,
                      "f32[2,1,2,1] .761594 .964028 -.23399 0; f32[1,2,1] -.23399 .964028");
    assert_nodes_give("y,z = RNN(a,b,b,,c) hidden_size=1 direction='reverse';", inputs,
                      "f32[2,1,2,1] .23399 .964028 -.761594 0; f32[1,2,1] .23399 .964028");
}

TEST(an_empty_sequence_leaves_the_initial_state)
{
    assert_nodes_give("y,z = RNN(a,b,b,,,b) hidden_size=1;", "f32[0,1,1]; f32[1,1,1] 7",
                      "f32[0,1,1,1]; f32[1,1,1] 7");
}

TEST(the_first_output_of_an_lstm_may_be_left_out)
{
    /* Every gate is at one half, so the cell halves, and the output is half its tanh. */
    assert_nodes_give("t = Identity(a); ,y,z = LSTM(t,b,b,,,a,a) hidden_size=1;",
                      "f32[1,1,1] 2; f32[1,4,1] 0 0 0 0", "f32[1,1,1] .380797; f32[1,1,1] 1");
}

TEST(a_single_step_needs_no_loop)
{
    ck_assert_ptr_null(strstr(operators_of("input x f32[1,?,1]; weight w f32[1,1,1] 1;"
                                           "y = RNN(x,w,w); output y;",
                                           NULL),
                              "loop"));
}
