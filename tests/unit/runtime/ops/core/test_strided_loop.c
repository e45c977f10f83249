/* The strided loop that the elementwise operators share. */
#include <math.h>

#include "tests/unit/runtime/ops/nodes.h"

TEST(shares_of_a_broadcast_may_begin_inside_a_row)
{
    float *a = NULL;
    float *b = NULL;
    float *y = NULL;
    tensor_list inputs = {{floats_to_fill("31,1,67", &a), floats_to_fill("29,1", &b)}, 2};
    ingot_tensor output = floats_to_fill("31,29,67", &y);

    for (size_t i = 0; i < output.bytes / sizeof(float); i++) {
        double difference = (double)a[i / 67 / 29 * 67 + i % 67] - b[i / 67 % 29];
        y[i] = (float)(difference < 0 ? tanh(difference) : fabs(difference));
    }
    assert_threads_agree_on("input a f32[?,1,?]; input b f32[?,1]; d = Sub(a,b); t = Tanh(d);"
                            "wide = Cast(d) to=11; s = Abs(wide); n = Cast(s) to=1; c = Less(a,b);"
                            "y = Where(c,t,n); output y;",
                            &inputs, output);
}
