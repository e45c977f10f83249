#include "tests/unit/runtime/ops/nodes.h"

TEST(einsum_multiplies_any_number_of_operands)
{
    assert_nodes_give("y = Einsum(a,b,c) equation='ij, jk, k';",
                      "i32[2,2] 1 2 3 4; i32[2,2] 0 1 1 0; i32[2] 1 10", "i32[2] 12 34");
}

TEST(einsum_broadcasts_ellipses_and_summed_axes)
{
    assert_nodes_give("y = Einsum(a,b) equation='...i,...i->...';",
                      "f32[2,1,2] 1 2 3 4; f32[2,2] 1 0 0 1", "f32[2,2] 1 2 3 4");
    assert_nodes_give("y = Einsum(a,b) equation='aij,ij->a';", "f32[1,1,2] 1 2; f32[2,1] 10 20",
                      "f32[1] 90");
}

TEST(einsum_takes_diagonals_and_empty_sums)
{
    assert_nodes_give("y = Einsum(a) equation='iii->i'; z = Einsum(a) equation='iji';",
                      "f32[2,2,2] 1 2 3 4 5 6 7 8", "f32[2] 1 8; f32[2] 7 11");
    assert_nodes_give("y = Einsum(a,b) equation='ij,jk';", "f32[1,0]; f32[0,2]", "f32[1,2] 0 0");
}

static const char *const bad_equations[] = {"i",  "ijk",    "ij,k",   "ij->k",          "ij->ii",
                                            "i1", "......", "ij->i,", "abcdefghijkl..."};

LOOP_TEST(an_equation_that_does_not_fit_is_quoted, COUNT_OF(bad_equations))
{
    assert_nodes_fail(test_format("y = Einsum(a) equation='%s';", bad_equations[_i]), "f32[1,1] 1",
                      INGOT_BAD_MODEL, bad_equations[_i]);
}

TEST(einsum_multiplies_the_cheapest_pair_first)
{
    planned_model chain =
        plan_for_host(onnx_from_text("input a f32[40,40]; input b f32[40,40]; input c f32[40,40];"
                                     "y = Einsum(a,b,c) equation='ij,kl,jk->il'; output y;"),
                      NULL);
    planned_model to_vector =
        plan_for_host(onnx_from_text("input a f32[40,40]; input b f32[40,40]; input c f32[40];"
                                     "y = Einsum(a,b,c) equation='ij,jk,k'; output y;"),
                      NULL);

    ck_assert_uint_eq(chain.multiply_adds, 128000);
    ck_assert_uint_lt(chain.arena_bytes, 256000); /* an outer product would take 10 MB */
    ck_assert_uint_eq(to_vector.multiply_adds, 3200);
    assert_nodes_give("y = Einsum(a,b,c) equation='ij,kl,jk->il';",
                      "f32[2,2] 1 2 3 4; f32[2,2] 1 10 100 1000; f32[2,2] 0 1 1 0",
                      "f32[2,2] 102 1020 304 3040");
    assert_nodes_give("y = Einsum(a,b,c,d) equation='i,jj,kl,ij->';",
                      "f32[2] 1 2; f32[2,2] 1 7 7 10; f32[1,2] 1 2; f32[2,2] 1 2 3 4", "f32[] 321");
}
