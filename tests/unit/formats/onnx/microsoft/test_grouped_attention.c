#include "tests/unit/runtime/ops/nodes.h"

TEST(each_sequence_appends_at_its_own_place_in_the_cache)
{
    assert_nodes_give(
        "y,z = com.microsoft.GroupQueryAttention(a,b,b,c,c,d,e) num_heads=2 kv_num_heads=1;",
        "f32[2,1,2] 0 0 0 0; f32[2,1,1] 6 8; f32[2,1,3,1] 1 2 nan 4 nan nan; i32[2] 2 1; i32[] 3",
        "f32[2,1,2] 3 3 6 6; f32[2,1,3,1] 1 2 6 4 8 0");
}

TEST(quantized_caches_are_refused_by_name)
{
    assert_nodes_fail(
        "y = com.microsoft.GroupQueryAttention(a,a,a,,,b,b) k_quant_type='PER_TENSOR';",
        "f32[1,1,1] 1; i32[1] 1", INGOT_UNSUPPORTED, "k_quant_type");
}

LOOP_TEST(a_query_sees_later_keys_unless_it_is_causal, 2)
{
    assert_nodes_give(
        test_format("y = com.microsoft.GroupQueryAttention(a,a,b,,,c,d) num_heads=1 kv_num_heads=1 "
                    "causal=%d;",
                    _i),
        "f32[1,3,1] 0 0 0; f32[1,3,1] 1 2 3; i32[1] 2; i32[] 3",
        _i ? "f32[1,3,1] 1 1.5 2" : "f32[1,3,1] 2 2 2");
}
