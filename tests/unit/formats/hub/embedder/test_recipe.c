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

TEST(texts_get_the_document_prompt_or_the_default_and_queries_have_their_own)
{
    const ingot_tokenize_options query = {.is_query = 1};

    given_network_embedder("m");
    given_json("m/config_sentence_transformers.json", "{'prompts':{'query':'q ','document':'b '}}");

    byte_string model = converted_embedder("m", NULL);
    ck_assert_str_eq(recipe_ids(model, "a", NULL), "1 4 3 2");
    ck_assert_str_eq(recipe_ids(model, "a", &query), "1 6 3 2");
    given_json("m/config_sentence_transformers.json", "{'prompts':{'document':'b '}}");
    ck_assert_str_eq(recipe_ids(converted_embedder("m", NULL), "a", &query), "1 3 2");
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
    given_json("copy/config.json", "{ 'normalize': true, 'hidden_dim': 2 }");

    uint64_t space = described("m", NULL).space;
    ck_assert(described("copy", &(ingot_text_options){.query_prompt = "q "}).space == space);
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        ck_assert(described("m", &changes[i]).space != space);
    given_safetensors("copy/model.safetensors", "embeddings=f32[7,2] random");
    ck_assert(described("copy", NULL).space != space);
}

LOOP_TEST(the_similarity_is_stored_and_only_cosine_lets_lengths_go, 4)
{
    static const char *const names[] = {"cosine", "dot", "euclidean", "manhattan"};

    given_network_embedder("m");
    given_json("m/config_sentence_transformers.json",
               test_format("{'similarity_fn_name':'%s'}", names[_i]));

    ingot_embedder_info info = described("m", NULL);
    ck_assert_uint_eq(info.similarity, (unsigned)_i);
    ck_assert_uint_eq(info.is_normalized, _i == INGOT_SIMILARITY_COSINE);
}

static const struct {
    const char *file;
    const char *settings;
    uint32_t tokens;
} limits[] = {
    {"m/sentence_distilbert_config.json", "{'max_seq_length':5}", 5},
    {"m/sentence_xlm-roberta_config.json", "{'max_seq_length':6}", 6},
    {"m/sentence_bert_config.json",
     "{'max_seq_length':9,'processing_kwargs':{'text':{'max_length':7}}}", 7},
    {"m/sentence_bert_config.json", "{'max_seq_length':9,'tokenizer_args':{'model_max_length':8}}",
     8},
    {"m/tokenizer_config.json", "{'max_len':9}", 9},
    {"m/config.json", "{'model_type':'t5'}", 0},
};

LOOP_TEST(a_limit_is_found_wherever_it_is_stated_and_a_config_may_state_none, COUNT_OF(limits))
{
    given_network_embedder("m");
    given_json(limits[_i].file, limits[_i].settings);
    ck_assert_uint_eq(described("m", NULL).max_tokens, limits[_i].tokens);
}

TEST(settings_change_the_space_only_if_they_change_the_ids)
{
    given_network_embedder("m");
    given_json("m/tokenizer.json", sample_tokenizer("'added_tokens':[{'content':'q'}],"));

    uint64_t space = described("m", NULL).space;
    given_json("m/tokenizer_config.json", "{'added_tokens_decoder':{'6':{'content':'q'}}}");
    ck_assert(described("m", NULL).space == space);
    given_json("m/tokenizer_config.json", "{'added_tokens_decoder':{'5':{'content':'c'}}}");
    ck_assert(described("m", NULL).space != space);
}

static const char *const gappy_models[] = {
    "{'model':{'type':'Unigram','vocab':[['a',-1]]}}",
    "{'model':{'type':'BPE','vocab':{'a':0},'merges':[],'unk_token':'?'}}",
};

LOOP_TEST(a_character_that_needs_a_missing_unknown_token_is_an_error, 2 * COUNT_OF(gappy_models))
{
    ingot_text text = text_of("aza");
    float vector[2];
    ingot_error error;

    (_i % 2 ? given_network_embedder : given_static_embedder)("m");
    given_json("m/tokenizer.json", gappy_models[_i / 2]);

    byte_string model = converted_embedder("m", NULL);
    test_model opened = open_test_model(model, NULL);
    ck_assert_str_eq(recipe_ids(model, "aa", NULL), "0 0");
    ASSERT_FAILS(ingot_embed(opened.session, &text, 1, vector, 2, NULL, NULL, &error), error,
                 INGOT_BAD_INPUT, "no unknown token");
    ingot_arena_destroy(opened.arena);
}
