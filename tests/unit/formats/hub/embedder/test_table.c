#include <string.h>

#include "tests/unit/formats/npy/arrays.h"
#include "tests/unit/support/embedders.h"

static const ingot_text_options unnormalized = {.normalize = INGOT_NO};

TEST(model2vec_drops_unknown_tokens_and_gives_an_empty_text_zeros)
{
    given_static_embedder("m");
    assert_embeds(converted_embedder("m", &unnormalized), "a zebra b", "f32[2] 0.5 0.5");

    byte_string model = converted_embedder("m/", NULL);
    assert_embeds(model, "C", "f32[2] 0.6 -0.8");
    assert_embeds(model, "", "f32[2] 0 0");
    assert_embeds(model, "zebra", "f32[2] 0 0");
}

TEST(model2vec_cuts_by_characters_first)
{
    given_static_embedder("m"); /* the median token has one character */

    byte_string model = converted_embedder("m", &(ingot_text_options){.max_tokens = 4});
    ck_assert_str_eq(recipe_ids(model, "a b c", NULL), "3 4 ...");
    ck_assert_str_eq(recipe_ids(model, "\xC3\xA1 \xC3\xA1", NULL), "3 3");
}

TEST(model2vec_weighs_each_id_and_maps_it_to_a_row)
{
    given_static_embedder("m");
    given_safetensors("m/model.safetensors", "embeddings=i8[2,2] 10 -20 1 2;"
                                             "mapping=i64[7] 0 0 0 1 0 1 1;"
                                             "weights=f64[7] 1 1 1 4 0.5 1 1");

    byte_string model = converted_embedder("m", &unnormalized);
    assert_embeds(model, "a b", "f32[2] 4.5 -1");

    test_model opened = open_test_model(model, NULL);
    ingot_tensor ids = tensor_from_text("i64[2] 3 4");
    ingot_tensor expected = tensor_from_text("f32[2,2] 4 8 5 -10");
    ingot_tensor rows = {.name = "token_embeddings"};
    ingot_error error;
    ASSERT_OK(ingot_run(opened.session, &ids, 1, &rows, 1, NULL, &error), error);
    assert_tensors_match(&rows, &expected, 0);
    ingot_arena_destroy(opened.arena);
}

TEST(a_static_module_keeps_unknown_tokens_and_its_tokenizers_limit)
{
    given_json(
        "m/modules.json",
        "[{'path':'0_StaticEmbedding','type':'sentence_transformers.models.StaticEmbedding'}]");
    given_json("m/0_StaticEmbedding/tokenizer.json",
               sample_tokenizer("'truncation':{'max_length':2},"));
    given_safetensors("m/0_StaticEmbedding/model.safetensors", "embedding.weight=" SAMPLE_TABLE);
    assert_embeds(converted_embedder("m", NULL), "a zebra b", "f32[2] 5 4.5");
}

/* Each has the rows 0, [2,0], [0,4], [1,0], 0, 0 and 0. */
static const char *const bare_tables[][3] = {
    {"fp32.npy", "f32[7,2] 0 0 2 0 0 4 1 0 0 0 0 0 0 0", "f32[7,2]"},
    {"wide.npy", "f64[7,2] 0 0 2 0 0 4 1 0 0 0 0 0 0 0", "f32[7,2]"},
    {"int8.npy", "i8[7,2] 0 0 2 0 0 4 1 0 0 0 0 0 0 0", "i8[7,2]"},
    {"fp16.npy", "f16[7,2] 0 0 16384 0 0 17408 15360 0 0 0 0 0 0 0", "f16[7,2]"},
    {"fp8_e5m2.d2.npy", "u8[7,2] 0 0 64 0 0 68 60 0 0 0 0 0 0 0", "f8e5m2[7,2]"},
    {"fp8_e4m3.d2.npy", "u8[7,2] 0 0 64 0 0 72 56 0 0 0 0 0 0 0", "f8e4m3fn[7,2]"},
};

LOOP_TEST(a_bare_table_keeps_its_type_adds_special_tokens_and_normalizes, COUNT_OF(bare_tables))
{
    const char *path = test_format("m/%s", bare_tables[_i][0]);

    given_json("m/tokenizer.json", sample_tokenizer(""));
    given_member(path, npy_from_text(bare_tables[_i][1]));
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
    ck_assert_ptr_nonnull(strstr(embedder_notes(), bare_tables[_i][2]));
    given_json("m/config.json", "not its own");
    assert_embeds(converted_embedder(path, NULL), "a", "f32[2] 0.6 0.8");
}

TEST(a_table_is_cut_before_it_is_normalized)
{
    given_static_embedder("m");
    assert_embeds(converted_embedder("m", &(ingot_text_options){.dimensions = 1}), "c", "f32[1] 1");
    ck_assert_ptr_nonnull(strstr(embedder_notes(), "f32[7,1]"));
}

static const char *const unsound[][2] = {
    {"embeddings=f32[2,2] 1 2 3 4", "the tokenizer has 7 ids, but the table only 2"},
    {"embeddings=f32[7] random", "got f32[7]"},
    {"embeddings=f32[2,1] 1 2; mapping=i32[7] 0 1 0 2 0 0 0", "gives id 3 the row 2"},
    {"embeddings=" SAMPLE_TABLE "; weights=i64[7] 1 1 1 1 1 1 1", "\"weights\" should have"},
};

LOOP_TEST(a_table_that_does_not_suit_is_refused, COUNT_OF(unsound))
{
    byte_string model;
    ingot_error error;

    given_static_embedder("m");
    given_safetensors("m/model.safetensors", unsound[_i][0]);
    ASSERT_FAILS(try_embedder("m", NULL, &model, &error), error, INGOT_BAD_MODEL, unsound[_i][1]);
}
