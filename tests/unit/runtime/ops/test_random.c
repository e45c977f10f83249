#include <math.h>

#include "tests/unit/support/models.h"

enum { DRAWS = 100000 };

static const struct {
    const char *node;
    double mean;
    double deviation;
} distributions[] = {
    {"RandomUniformLike(x) low=2.0 high=8.0", 5, 1.7320508},
    {"RandomNormalLike(x) mean=-1.0 scale=3.0 seed=4.0", -1, 3},
    {"RandomNormal() shape=[100000]", 0, 1},
    {"Bernoulli(x)", 0.2, 0.4},
};

LOOP_TEST(noise_has_the_mean_and_the_spread_of_its_distribution, COUNT_OF(distributions))
{
    const char *text = test_format("input x f32[N]; y = %s; output y;", distributions[_i].node);
    test_model opened = open_test_model(converted_from_text(text, NULL), NULL);
    ingot_tensor x = tensor_from_text("f32[100000] random");
    ingot_tensor y = {0};
    ingot_error error;
    double sum = 0;
    double squares = 0;

    for (size_t i = 0; i < DRAWS; i++)
        ((float *)x.data)[i] = 0.2f;
    ASSERT_OK(ingot_run(opened.session, &x, 1, &y, 1, NULL, &error), error);
    for (size_t i = 0; i < DRAWS; i++) {
        double normal =
            (((const float *)y.data)[i] - distributions[_i].mean) / distributions[_i].deviation;
        sum += normal;
        squares += normal * normal;
    }
    /* Five standard errors, for the widest of these. */
    ck_assert_double_eq_tol(sum / DRAWS, 0, 5 / sqrt(DRAWS));
    ck_assert_double_eq_tol(squares / DRAWS, 1, 5 * 1.5 / sqrt(DRAWS));
    ingot_arena_destroy(opened.arena);
}

TEST(two_nodes_without_seeds_draw_different_noise)
{
    assert_model_gives("input x f32[N]; a = RandomUniformLike(x); b = RandomUniformLike(x);"
                       "y = Equal(a,b); output y;",
                       "f32[3] 0 0 0", "bool[3] 0 0 0");
}
