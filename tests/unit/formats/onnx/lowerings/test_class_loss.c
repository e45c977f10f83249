#include "tests/unit/runtime/ops/nodes.h"

TEST(an_ignored_label_counts_for_nothing_even_beside_an_infinity)
{
    assert_nodes_give("y = NegativeLogLikelihoodLoss(a,b,c) ignore_index=-100;"
                      "z = NegativeLogLikelihoodLoss(a,b,c) ignore_index=-100 reduction='none';",
                      "f32[2,2] -inf 0 -1 -3; i32[2] -100 1; f32[2] 5 2", "f32[] 3; f32[2] 0 6");
}

TEST(a_label_past_the_classes_is_an_error)
{
    assert_nodes_fail("y = SoftmaxCrossEntropyLoss(a,b);", "f32[1,2] 1 2; i64[1] 2",
                      INGOT_BAD_MODEL, "index 2");
}
