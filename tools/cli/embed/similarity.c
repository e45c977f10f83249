#include "tools/cli/embed/similarity.h"

#include <math.h>

#include "runtime/ingot.h"

static double product(double a, double b)
{
    return a * b;
}

static double squared_difference(double a, double b)
{
    return (a - b) * (a - b);
}

static double absolute_difference(double a, double b)
{
    return fabs(a - b);
}

/* Eight running sums, so that no addition waits for the one before. */
static inline double sum_of(double (*term)(double, double), const float *a, const float *b,
                            size_t count)
{
    enum { LANES = 8 };
    double sums[LANES] = {0};
    double sum = 0;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += term(a[i + lane], b[i + lane]);
    for (; i < count; i++)
        sum += term(a[i], b[i]);
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static double dot(const float *a, const float *b, size_t count)
{
    return sum_of(product, a, b, count);
}

vector_scorer scorer_for(uint32_t kind, const float *vector, size_t width)
{
    return (vector_scorer){kind, vector, width, sqrt(dot(vector, vector, width))};
}

static double cosine(const vector_scorer *scorer, const float *other)
{
    double lengths = scorer->length * sqrt(dot(other, other, scorer->width));

    return lengths == 0 ? 0 : dot(scorer->vector, other, scorer->width) / lengths;
}

static double similarity(const vector_scorer *scorer, const float *other)
{
    switch (scorer->kind) {
    case INGOT_SIMILARITY_DOT:
        return dot(scorer->vector, other, scorer->width);
    case INGOT_SIMILARITY_EUCLIDEAN:
        return 0 - sqrt(sum_of(squared_difference, scorer->vector, other, scorer->width));
    case INGOT_SIMILARITY_MANHATTAN:
        return 0 - sum_of(absolute_difference, scorer->vector, other, scorer->width);
    default:
        return cosine(scorer, other);
    }
}

float score_vector(const vector_scorer *scorer, const float *other)
{
    double score = similarity(scorer, other);

    return isnan(score) ? -INFINITY : (float)score;
}

const char *similarity_name(uint32_t kind)
{
    static const char *const names[] = {[INGOT_SIMILARITY_COSINE] = "cosine",
                                        [INGOT_SIMILARITY_DOT] = "dot",
                                        [INGOT_SIMILARITY_EUCLIDEAN] = "euclidean",
                                        [INGOT_SIMILARITY_MANHATTAN] = "manhattan"};

    return kind < sizeof names / sizeof *names ? names[kind] : "unknown";
}
