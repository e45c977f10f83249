#include "tests/unit/tools/convert/passes/rewrites.h"

static size_t growth_by_packing(int channels)
{
    const char *model = test_format(
        "input x f32[1,64]; weight w f32[64,%d] random; y = MatMul(x,w); output y;", channels);

    return converted_from_text(model, NULL).size -
           converted_from_text(model, &(ingot_convert_options){.skipped_passes = INGOT_PASS_PACK})
               .size;
}

TEST(only_layers_of_half_a_panel_or_more_are_padded_to_panels)
{
    ck_assert_uint_eq(growth_by_packing(7), 0);
    ck_assert_uint_eq(growth_by_packing(8), sizeof(float) * 8 * 64);
    ck_assert_uint_eq(growth_by_packing(17), sizeof(float) * 15 * 64);
}

TEST(other_readers_of_packed_weights_still_see_rows)
{
    assert_rewritten("input x f32[1,1]; weight w f32[8,1] 1 2 3 4 5 6 7 8;"
                     "y = Gemm(x,w) transB=1; z = Add(x,w); output y; output z;",
                     "dense add", "f32[1,1] 2",
                     "f32[1,8] 2 4 6 8 10 12 14 16; f32[8,1] 3 4 5 6 7 8 9 10");
}
