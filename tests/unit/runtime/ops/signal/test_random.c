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

enum { TURNS = 3, PER_TURN = 4, PER_RUN = TURNS * PER_TURN };

/* Of a free size, of a fixed one, and small enough to pass for arithmetic on shapes. */
static const char *const drawing_models[] = {
    "input x f32[N]; y = RandomUniformLike(x); output y;",
    "input x f32[12]; y = RandomNormalLike(x) seed=1.0; output y;",
    "input x f32[12]; r = RandomUniform() shape=[4]; y = Concat(r,r,r) axis=0; output y;",
};

static void draw(test_model opened, float *numbers)
{
    ingot_tensor x = tensor_from_text("f32[12] random");
    ingot_tensor y = {.buffer = numbers, .capacity = PER_RUN * sizeof *numbers};
    ingot_error error;

    ASSERT_OK(ingot_run(opened.session, &x, 1, &y, 1, NULL, &error), error);
    ck_assert_uint_eq(y.bytes, y.capacity);
}

static void draw_twice(byte_string converted, uint64_t seed, float numbers[2][PER_RUN])
{
    test_model opened = open_test_model(converted, &(ingot_session_options){.seed = seed});

    draw(opened, numbers[0]);
    draw(opened, numbers[1]);
    ingot_arena_destroy(opened.arena);
}

LOOP_TEST(each_run_draws_afresh_and_a_seed_repeats_the_runs, 2 * COUNT_OF(drawing_models))
{
    ingot_convert_options options = {.target = _i > 2 && _i % 2 ? "host" : NULL,
                                     .skipped_passes = _i == 1 ? UINT32_MAX : 0};
    byte_string converted = converted_from_text(drawing_models[_i / 2], &options);
    float first[2][PER_RUN];
    float again[2][PER_RUN];
    float other[2][PER_RUN];

    draw_twice(converted, 7, first);
    draw_twice(converted, 7, again);
    draw_twice(converted, 8, other);
    for (size_t i = 0; i < PER_RUN; i++) {
        ck_assert(first[0][i] == again[0][i] && first[1][i] == again[1][i]);
        ck_assert(first[0][i] != first[1][i]);
        ck_assert(first[0][i] != other[0][i] && first[1][i] != other[0][i]);
    }
}

TEST(each_turn_of_a_loop_draws_afresh)
{
    const char *model = "input x f32[12]; weight n i64[] 3; weight like f32[4] 0 0 0 0;"
                        "y = Loop(n,) body=(input i i64[]; input c bool[]; d = Identity(c);"
                        "r = RandomUniformLike(like); output d; output r;); output y;";
    float numbers[2][PER_RUN];

    draw_twice(converted_from_text(model, NULL), 0, numbers);
    for (size_t i = 0; i < 2 * (size_t)PER_RUN; i++)
        for (size_t j = 0; j < i; j++)
            ck_assert(numbers[i / PER_RUN][i % PER_RUN] != numbers[j / PER_RUN][j % PER_RUN]);
}
