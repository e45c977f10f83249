#include <math.h>

#include "tests/unit/support/test.h"
#include "tools/cli/embed/similarity.h"

static const struct {
    uint32_t kind;
    const char *name;
    float score;
    float of_zeros;
} kinds[] = {
    {INGOT_SIMILARITY_COSINE, "cosine", 0.6f, 0},
    {INGOT_SIMILARITY_DOT, "dot", 18, 0},
    {INGOT_SIMILARITY_EUCLIDEAN, "euclidean", -5, -5},
    {INGOT_SIMILARITY_MANHATTAN, "manhattan", -7, -7},
};

LOOP_TEST(each_similarity_follows_its_definition, COUNT_OF(kinds))
{
    static const float query[9] = {3, [8] = 4};
    vector_scorer scorer = scorer_for(kinds[_i].kind, query, COUNT_OF(query));

    ck_assert_str_eq(similarity_name(kinds[_i].kind), kinds[_i].name);
    ck_assert_float_eq(score_vector(&scorer, (float[9]){6}), kinds[_i].score);
    ck_assert_float_eq(score_vector(&scorer, (float[9]){0}), kinds[_i].of_zeros);
    ck_assert_float_eq(score_vector(&scorer, (float[9]){NAN}), -INFINITY);
}
