#include "tests/unit/runtime/ops/nodes.h"

TEST(stft_windows_the_whole_frames_of_a_signal)
{
    assert_nodes_give("y = STFT(a,b,c);", "f32[1,5] 1 2 3 4 5; i64[] 2; f32[2] 1 10",
                      "f32[1,2,2,2] 21 0 -19 0 43 0 -37 0");
    assert_nodes_give("y = STFT(a,b,,c) onesided=0;", "f32[1,2,2] 1 2 3 4; i32[] 1; i32[] 2",
                      "f32[1,1,2,2] 4 6 -2 -2");
}

TEST(a_window_has_the_type_that_is_asked_for)
{
    assert_nodes_give("y = HannWindow(a) output_datatype=11; z = BlackmanWindow(a);", "i64[] 4",
                      "f64[4] 0 .5 1 .5; f32[4] 0 .34 1 .34");
}
