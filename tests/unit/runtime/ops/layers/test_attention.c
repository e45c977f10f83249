#include <math.h>
#include <string.h>

#include "tests/unit/runtime/ops/nodes.h"

#define SCORES "t = Transpose(k) perm=[0,1,3,2]; s = MatMul(q,t);"
#define PARTS "input q f32[?,?,?,1]; input k f32[?,?,?,1]; input v f32[?,?,?,1];" SCORES
#define MIXED "w = Softmax(x); y = MatMul(w,v); output y;"
#define ADDED PARTS "input m f32[?,?]; x = Add(s,m);" MIXED
#define TWO_BY_TWO "f32[1,1,2,1] 1 1; f32[1,1,2,1] 0 1.0986123; f32[1,1,2,1] 4 8;"

typedef struct {
    size_t batches;
    size_t heads;
    size_t key_heads;
    size_t queries;
    size_t keys;
    size_t depth;
    size_t width;
    size_t mask_rows;
} sizes;

/* One query's result, by the definition. */
static void attend(const sizes *size, const float *query, const float *keys, const float *values,
                   const float *mask, float *y)
{
    double *weights = test_allocate(size->keys * sizeof(double));
    double total = 0;

    for (size_t key = 0; key < size->keys; key++) {
        double score = 0;
        for (size_t i = 0; i < size->depth; i++)
            score += (double)query[i] * keys[key * size->depth + i];
        total += weights[key] = exp(score * 0.75 + mask[key]);
    }
    for (size_t i = 0; i < size->width; i++) {
        double sum = 0;
        for (size_t key = 0; key < size->keys; key++)
            sum += weights[key] * values[key * size->width + i];
        y[i] = (float)(sum / total);
    }
}

static ingot_tensor random_heads(const sizes *size, size_t heads, size_t tokens, size_t elements,
                                 float **data)
{
    return floats_to_fill(test_format("%zu,%zu,%zu,%zu", size->batches, heads, tokens, elements),
                          data);
}

/* The first batch has its first keys hidden, and each of the others a mask of zeros or a slope. */
static void fill_mask(const sizes *size, float *mask)
{
    for (size_t i = 0; i < size->batches * size->mask_rows * size->keys; i++) {
        size_t batch = i / size->keys / size->mask_rows;
        size_t key = i % size->keys;
        if (batch == 0 && key < size->keys * 2 / 3)
            mask[i] = -INFINITY;
        else if (batch > 0)
            mask[i] = batch == 1 ? 0 : mask[i] + (float)key / 64;
    }
}

static const sizes cases[] = {{1, 1, 1, 1, 1, 1, 1, 1},       {3, 2, 2, 1, 600, 9, 17, 1},
                              {3, 2, 2, 2, 33, 8, 8, 2},      {3, 3, 3, 16, 16, 32, 32, 1},
                              {3, 4, 2, 27, 19, 5, 23, 27},   {3, 2, 1, 5, 530, 16, 3, 1},
                              {1, 1, 1, 245, 270, 4, 16, 245}};

LOOP_TEST(attention_matches_the_definition_across_blocks_and_tiles, COUNT_OF(cases))
{
    const sizes *size = &cases[_i];
    float *data[5];
    tensor_list inputs = {{random_heads(size, size->heads, size->queries, size->depth, &data[0]),
                           random_heads(size, size->key_heads, size->keys, size->depth, &data[1]),
                           random_heads(size, size->key_heads, size->keys, size->width, &data[2]),
                           random_heads(size, 1, size->mask_rows, size->keys, &data[3])},
                          4};
    ingot_tensor output = random_heads(size, size->heads, size->queries, size->width, &data[4]);
    const char *model = test_format(
        "opset 23; input q f32[?,%zu,?,%zu]; input k f32[?,%zu,?,%zu]; input v f32[?,%zu,?,%zu];"
        "input m f32[?,1,?,?]; y = Attention(q,k,v,m) scale=0.75; output y;",
        size->heads, size->depth, size->key_heads, size->depth, size->key_heads, size->width);

    fill_mask(size, data[3]);
    for (size_t row = 0; row < size->batches * size->heads * size->queries; row++) {
        size_t first_key = row / size->queries / (size->heads / size->key_heads) * size->keys;
        size_t mask_row =
            row / size->queries / size->heads * size->mask_rows + row % size->mask_rows;
        attend(size, data[0] + row * size->depth, data[1] + first_key * size->depth,
               data[2] + first_key * size->width, data[3] + mask_row * size->keys,
               data[4] + row * size->width);
    }
    ck_assert_ptr_null(strstr(operators_of(model, NULL), "matmul"));
    assert_threads_agree_on(model, &inputs, output);
}

TEST(a_row_that_is_all_masked_means_what_it_does_in_a_softmax)
{
    ck_assert_str_eq(operators_of(ADDED, NULL), "attention transpose");
    assert_model_gives(ADDED, TWO_BY_TWO "f32[2,2] -inf -inf 0 0", "f32[1,1,2,1] nan 7");
    assert_model_gives(ADDED, TWO_BY_TWO "f32[2,2] -3.4028235e38 -3.4028235e38 0 -3.4028235e38",
                       "f32[1,1,2,1] 6 4");
    assert_model_gives(ADDED, TWO_BY_TWO "f32[2,2] inf 0 0 nan", "f32[1,1,2,1] nan nan");
}

TEST(a_mask_broadcasts_along_the_keys_and_may_add_queries)
{
    assert_model_gives(ADDED, TWO_BY_TWO "f32[2,1] 1 -inf", "f32[1,1,2,1] 7 nan");
    assert_model_gives(ADDED,
                       "f32[1,1,1,1] 1; f32[1,1,2,1] 0 1.0986123; f32[2,1,2,1] 4 8 0 4;"
                       "f32[3,2] 0 0 0 -inf -inf 0",
                       "f32[2,1,3,1] 7 4 8 3 0 4");
}

TEST(no_keys_give_zeros_and_no_queries_nothing)
{
    assert_model_gives(ADDED, "f32[1,1,3,1] 1 1 1; f32[1,1,0,1]; f32[1,1,0,1]; f32[1,0]",
                       "f32[1,1,3,1] 0 0 0");
    assert_model_gives(ADDED, "f32[1,1,0,1]; f32[1,1,1,1] 1; f32[1,1,1,1] 1; f32[1,1] 0",
                       "f32[1,1,0,1]");
}

TEST(shapes_that_do_not_suit_each_other_are_refused)
{
    ingot_error error;

    ASSERT_FAILS(try_model(ADDED, TWO_BY_TWO "f32[1,3] 0 0 0", &error), error, INGOT_BAD_INPUT,
                 "cannot broadcast f32[1,1,2,2] with f32[1,3]");
    ASSERT_FAILS(
        try_model(ADDED, "f32[1,1,1,1] 1; f32[1,1,2,1] 1 2; f32[1,1,1,1] 1; f32[1,1] 0", &error),
        error, INGOT_BAD_INPUT, "do not suit each other");
}

TEST(a_mask_may_repeat_a_single_key)
{
    assert_model_gives(ADDED,
                       "f32[1,1,1,1] 1; f32[1,1,1,1] 5; f32[1,1,2,1] 4 8;"
                       "f32[1,2] 0 1.0986123",
                       "f32[1,1,1,1] 7");
    assert_model_gives(ADDED,
                       "f32[1,1,3,1] 1 2 3; f32[1,1,1,1] 5; f32[1,1,2,1] 4 8;"
                       "f32[3,2] 0 1.0986123 0 0 0 -inf",
                       "f32[1,1,3,1] 7 6 4");
}

TEST(nothing_overflows_that_would_not_in_the_graph)
{
    const char *scaled = PARTS "weight f f32[] 16; x = Mul(s,f);" MIXED;

    assert_model_gives(ADDED,
                       "f32[1,1,1,1] 0; f32[1,1,3,1] 0 0 0; f32[1,1,3,1] 3e38 3e38 3e38;"
                       "f32[1,1] 0",
                       "f32[1,1,1,1] 3e38");
    assert_model_gives(ADDED,
                       "f32[1,1,3,1] 0 0 0; f32[1,1,2,1] 0 0; f32[1,1,2,1] 3e38 2e38;"
                       "f32[3,2] 0 0 0 -inf -inf 0",
                       "f32[1,1,3,1] 2.5e38 3e38 2e38");
    ck_assert_str_eq(operators_of(scaled, NULL), "attention transpose");
    assert_model_gives(scaled, "f32[1,1,3,1] 0 1e-30 -1e-30; f32[1,1,2,1] 1e38 0; f32[1,1,2,1] 4 8",
                       "f32[1,1,3,1] 6 4 8");
}

/* The keys include the past ones, of which there are as many as the keys outnumber the queries. */
static const struct {
    sizes size;
    int window;
} causal_cases[] = {{{2, 2, 2, 1, 300, 8, 8, 1}, -1},
                    {{1, 4, 2, 2, 40, 8, 8, 2}, 7},
                    {{1, 2, 1, 530, 530, 8, 8, 530}, -1},
                    {{2, 2, 2, 250, 300, 24, 24, 250}, 40},
                    {{1, 1, 1, 600, 600, 8, 8, 600}, 300}};

static ingot_tensor some_tokens(const sizes *size, const float *x, size_t first, size_t end)
{
    float *part = NULL;
    ingot_tensor tensor = random_heads(size, size->key_heads, end - first, size->depth, &part);

    for (size_t head = 0; head < size->batches * size->key_heads; head++)
        memcpy(part + head * (end - first) * size->depth,
               x + (head * size->keys + first) * size->depth,
               (end - first) * size->depth * sizeof *x);
    return tensor;
}

/* The standard's operator has no window, and the one that has takes its heads side by side. */
static const char *causal_model(const sizes *size, int window)
{
    const char *inputs = "";

    for (size_t i = 0; i < 5; i++)
        inputs = test_format("%s input %c f32[%zu,%zu,?,%zu];", inputs, "qkvab"[i], size -> batches,
                             i ? size -> key_heads : size -> heads, size -> depth);
    if (window < 0)
        return test_format(
            "opset 23; %s y = Attention(q,k,v,,a,b) is_causal=1 scale=0.75; output y;", inputs);
    for (const char *name = "qkv"; *name; name++)
        inputs = test_format("%s t%c = Transpose(%c) perm=[0,2,1,3]; j%c = Reshape(t%c,flat);",
                             inputs, *name, *name, *name, *name);
    return test_format(
        "%s weight flat i64[3] 0 0 -1; weight heads i64[4] 0 0 -1 %zu; weight one i32[1] %zu;"
        "weight count i64[1] %zu; last = Expand(one,count); weight total i32[] %zu;"
        "j = com.microsoft.GroupQueryAttention(jq,jk,jv,a,b,last,total) num_heads=%zu "
        "kv_num_heads=%zu local_window_size=%d scale=0.75;"
        "h = Reshape(j,heads); y = Transpose(h) perm=[0,2,1,3]; output y;",
        inputs, size->depth, size->keys - 1, size->batches, size->keys, size->heads,
        size->key_heads, window);
}

LOOP_TEST(causal_attention_matches_the_definition_across_blocks_and_tiles, COUNT_OF(causal_cases))
{
    const sizes *size = &causal_cases[_i].size;
    int window = causal_cases[_i].window;
    size_t past = size->keys - size->queries;
    float *data[4];
    float *mask = test_allocate(size->keys * sizeof *mask);
    ingot_tensor query = random_heads(size, size->heads, size->queries, size->depth, &data[0]);
    ingot_tensor output = random_heads(size, size->heads, size->queries, size->width, &data[3]);

    random_heads(size, size->key_heads, size->keys, size->depth, &data[1]);
    random_heads(size, size->key_heads, size->keys, size->width, &data[2]);
    for (size_t row = 0; row < size->batches * size->heads * size->queries; row++) {
        size_t first_key = row / size->queries / (size->heads / size->key_heads) * size->keys;
        size_t own = past + row % size->queries;
        for (size_t key = 0; key < size->keys; key++)
            mask[key] = key <= own && (window < 0 || own - key < (size_t)window) ? 0 : -INFINITY;
        attend(size, data[0] + row * size->depth, data[1] + first_key * size->depth,
               data[2] + first_key * size->width, mask, data[3] + row * size->width);
    }

    tensor_list inputs = {{query, some_tokens(size, data[1], past, size->keys),
                           some_tokens(size, data[2], past, size->keys),
                           some_tokens(size, data[1], 0, past),
                           some_tokens(size, data[2], 0, past)},
                          5};
    assert_threads_agree_on(causal_model(size, window), &inputs, output);
}

TEST(causal_attention_takes_no_memory_for_a_mask_nor_for_splitting_its_heads)
{
    const char *model = "opset 23; input x f32[1,32768,16];"
                        "y = Attention(x,x,x) is_causal=1 q_num_heads=2 kv_num_heads=2; output y;";
    const char *of_free_size =
        "opset 23; input x f32[B,T,16];"
        "y = Attention(x,x,x) is_causal=1 q_num_heads=2 kv_num_heads=2; output y;";

    ck_assert_str_eq(operators_of(model, NULL), "range unsqueeze add attention reshape");
    ck_assert_ptr_null(strstr(operators_of(of_free_size, NULL), "transpose"));
}

TEST(a_causal_query_whose_few_keys_are_masked_gives_zeros)
{
    assert_model_gives("opset 23; input q f32[1,1,2,1]; input k f32[1,1,2,1]; input v f32[1,1,2,1];"
                       "input m f32[2]; y = Attention(q,k,v,m) is_causal=1; output y;",
                       TWO_BY_TWO "f32[2] -inf 0", "f32[1,1,2,1] 0 8");
}
