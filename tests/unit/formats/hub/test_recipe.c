#include <string.h>

#include "tests/unit/support/embedders.h"

#define TWENTY "a a a a a a a a a a a a a a a a a a a a"

static ingot_embedder_info described(const char *source, const ingot_text_options *options)
{
    test_model opened = open_test_model(converted_embedder(source, options), NULL);
    ingot_embedder_info info;
    ingot_error error;

    ASSERT_OK(ingot_model_embedder(opened.model, &info, &error), error);
    ingot_arena_destroy(opened.arena);
    return info;
}

TEST(of_three_limits_that_of_sentence_transformers_holds_and_nothing_is_padded)
{
    given_network_embedder("m");
    given_json("m/tokenizer.json",
               sample_tokenizer("'truncation':{'max_length':8},"
                                "'padding':{'strategy':{'Fixed':8},'pad_id':0},"));
    given_json("m/sentence_bert_config.json", "{'max_seq_length':16}");

    byte_string model = converted_embedder("m", NULL);
    ck_assert_str_eq(recipe_ids(model, TWENTY, NULL), "1 3 3 3 3 3 3 3 3 3 3 3 3 3 3 2 ...");
    assert_embeds(model, "a", "f32[2] 0.6 0.8");
    ck_assert_ptr_nonnull(strstr(embedder_notes(), "16 tokens (from sentence_bert_config.json)"));
}

TEST(no_limit_passes_the_position_table)
{
    byte_string model;
    ingot_error error;

    given_network_embedder("m");
    given_json("m/tokenizer_config.json", "{'model_max_length':1000000000000000019884624838656}");
    ck_assert_uint_eq(described("m", NULL).max_tokens, 32);
    given_json("m/tokenizer_config.json", "{'model_max_length':24}");
    ck_assert_uint_eq(described("m", NULL).max_tokens, 24);
    given_json("m/sentence_bert_config.json", "{'max_seq_length':512}");
    ck_assert_uint_eq(described("m", NULL).max_tokens, 32);
    ASSERT_FAILS(try_embedder("m", &(ingot_text_options){.max_tokens = 33}, &model, &error), error,
                 INGOT_BAD_ARGUMENT, "holds only 32 tokens");
    ASSERT_FAILS(try_embedder("m", &(ingot_text_options){.max_tokens = 2}, &model, &error), error,
                 INGOT_BAD_ARGUMENT, "no room");
}

TEST(only_the_default_prompt_applies_unasked_and_queries_have_their_own)
{
    const ingot_tokenize_options query = {.is_query = 1};

    given_network_embedder("m");
    given_json("m/config_sentence_transformers.json", "{'prompts':{'query':'q ','passage':'b '}}");

    byte_string model = converted_embedder("m", NULL);
    ck_assert_ptr_nonnull(strstr(embedder_notes(), "the folder offers \"b \""));
    ck_assert_str_eq(recipe_ids(model, "a", NULL), "1 3 2");
    ck_assert_str_eq(recipe_ids(model, "a", &query), "1 6 3 2");
    given_json("m/config_sentence_transformers.json",
               "{'prompts':{'x':'c '},'default_prompt_name':'x'}");
    model = converted_embedder("m", NULL);
    ck_assert_str_eq(recipe_ids(model, "a", &query), "1 5 3 2");
    ck_assert_str_eq(recipe_ids(model, "a", &(ingot_tokenize_options){.prompt = ""}), "1 3 2");
    model = converted_embedder("m", &(ingot_text_options){.prompt = "b ", .query_prompt = ""});
    ck_assert_str_eq(recipe_ids(model, "a", NULL), "1 4 3 2");
    ck_assert_str_eq(recipe_ids(model, "a", &query), "1 3 2");
}

TEST(the_rules_for_tokens_can_be_overridden)
{
    ingot_text_options all = {
        .special_tokens = INGOT_YES, .unknown_tokens = INGOT_YES, .max_tokens = INGOT_NO_LIMIT};
    ingot_text_options none = {.special_tokens = INGOT_NO, .unknown_tokens = INGOT_NO};

    given_static_embedder("static");
    given_network_embedder("network");
    ck_assert_str_eq(recipe_ids(converted_embedder("static", &all), "a zebra", NULL), "1 3 0 2");
    ck_assert_uint_eq(described("static", &all).max_tokens, 0);
    ck_assert_str_eq(recipe_ids(converted_embedder("network", &none), "a zebra", NULL), "3");
    assert_embeds(converted_embedder("network", &none), "zebra", "f32[2] 0 0");
}

TEST(the_space_changes_with_the_vectors_and_with_nothing_else)
{
    const ingot_text_options changes[] = {
        {.dimensions = 1}, {.normalize = INGOT_NO},       {.pooling = "max"},
        {.prompt = "q "},  {.unknown_tokens = INGOT_YES}, {.max_tokens = 9}};

    given_static_embedder("m");
    given_static_embedder("copy");
    given_json("copy/config.json", "{ 'normalize': true, 'other': 1 }");

    uint64_t space = described("m", NULL).space;
    ck_assert(described("copy", &(ingot_text_options){.query_prompt = "q "}).space == space);
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        ck_assert(described("m", &changes[i]).space != space);
    given_safetensors("copy/model.safetensors", "embeddings=f32[7,2] random");
    ck_assert(described("copy", NULL).space != space);
}
