#include <string.h>

#include "tests/unit/support/embedders.h"

#define ST "sentence_transformers.models."
#define MODULES(more)                          \
    "[{'path':'','type':'" ST "Transformer'}," \
    "{'path':'1_Pooling','type':'sentence_transformers.b.c.Pooling'}" more "]"

static byte_string with_pooling(const char *modules, const char *pooling, const char *prompt)
{
    given_network_embedder("m");
    given_json("m/modules.json", modules);
    given_json("m/1_Pooling/config.json", pooling);
    return converted_embedder("m", &(ingot_text_options){.prompt = prompt});
}

/* For the tokens [2,0], [3,-4], [1,0] and [0,4]. */
static const char *const poolings[][2] = {
    {"{'pooling_mode_cls_token':true,'pooling_mode_mean_tokens':false}", "f32[2] 2 0"},
    {"{'pooling_mode':'max'}", "f32[2] 3 4"},
    {"{'pooling_mode_mean_tokens':true}", "f32[2] 1.5 0"},
    {"{'pooling_mode':'mean_sqrt_len_tokens'}", "f32[2] 3 0"},
    {"{'pooling_mode_weightedmean_tokens':true}", "f32[2] 1.1 0.8"},
    {"{'pooling_mode':'lasttoken'}", "f32[2] 0 4"},
    {"{'pooling_mode_mean_tokens':true,'pooling_mode_max_tokens':true}", "f32[4] 3 4 1.5 0"},
    {"{'pooling_mode':['mean','cls']}", "f32[4] 1.5 0 2 0"},
};

LOOP_TEST(each_mode_pools_as_defined_in_both_schemas, COUNT_OF(poolings))
{
    assert_embeds(with_pooling(MODULES(""), poolings[_i][0], NULL), "c a", poolings[_i][1]);
}

TEST(a_prompt_is_pooled_unless_the_folder_says_not)
{
    assert_embeds(with_pooling(MODULES(""), "{}", "q "), "a", "f32[2] 2 2.25");
    assert_embeds(with_pooling(MODULES(""), "{'include_prompt':false}", "q "), "a", "f32[2] 0.5 2");
    assert_embeds(with_pooling(MODULES(""), "{'include_prompt':false}", NULL), "a",
                  "f32[2] 1 1.3333333");
}

TEST(dense_layers_and_normalizing_follow_the_pooling)
{
    given_json("m/2/config.json", "{'activation_function':'torch.nn.modules.linear.Identity'}");
    given_safetensors("m/2/model.safetensors",
                      "linear.weight=f32[3,2] 1 5 0 5 2 5; linear.bias=f32[3] 1 0 0");
    given_json("m/3/config.json", "{'activation_function':'torch.nn.modules.activation.Tanh'}");
    given_safetensors("m/3/model.safetensors", "linear.weight=f32[1,3] 1 9 -0.5");
    assert_embeds(
        with_pooling(MODULES(",{'path':'2','type':'" ST "Dense'},{'type':'" ST "Normalize'}"),
                     "{'pooling_mode':'cls'}", NULL),
        "a", "f32[3] 0.6 0 0.8");
    assert_embeds(with_pooling(MODULES(",{'path':'2','type':'" ST "Dense'},{'path':'3','type':'" ST
                                       "Dense'}"),
                               "{'pooling_mode':'cls'}", NULL),
                  "a", "f32[1] 0.7615942");
}

TEST(a_folder_without_modules_says_which_pooling_it_gets)
{
    given_network_embedder("m");
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
    ck_assert_ptr_nonnull(strstr(embedder_notes(), "pooling: mean (the folder names none"));
    assert_embeds(converted_embedder("m", &(ingot_text_options){.pooling = "lasttoken"}), "a",
                  "f32[2] 0 1");
}

static const struct {
    const char *modules;
    const char *pooling;
    ingot_status status;
    const char *words;
} refusals[] = {
    {"[{'type':'a.CLIPModel'}]", "{}", INGOT_UNSUPPORTED, "CLIPModel"},
    {MODULES(",{'type':'a.LayerNorm'}"), "{}", INGOT_UNSUPPORTED, "LayerNorm"},
    {MODULES(""), "{'pooling_mode':'median'}", INGOT_UNSUPPORTED, "\"median\""},
    {MODULES(",{'path':'../x','type':'" ST "Dense'}"), "{}", INGOT_BAD_MODEL,
     "../x/config.json is missing"},
    {"[{'type':'custom.Transformer'}]", "{}", INGOT_UNSUPPORTED, "custom.Transformer"},
    {"[{'type':'" ST "Transformer'}]", "{}", INGOT_UNSUPPORTED, "not by Pooling; see --pooling"},
    {MODULES(",{'type':'" ST "Normalize','when':1}"), "{}", INGOT_UNSUPPORTED, "\"when\""},
    {MODULES(",{'path':'1_Pooling','type':'" ST "Dense'}"), "{'pooling_mode':'cls'}",
     INGOT_UNSUPPORTED, "\"pooling_mode\""},
    {MODULES(""), "{'pooling_mode_median_tokens':true}", INGOT_UNSUPPORTED, "median_tokens"},
    {MODULES(""), "{'pooling_mode_cls_token':1}", INGOT_UNSUPPORTED, "pooling_mode_cls_token"},
    {MODULES(""), "{\n,}", INGOT_BAD_MODEL, "1_Pooling/config.json: line 2"},
};

LOOP_TEST(what_cannot_be_followed_is_refused_by_name, COUNT_OF(refusals))
{
    byte_string model;
    ingot_error error;

    given_network_embedder("m");
    given_json("x/config.json", "{}");
    given_json("m/modules.json", refusals[_i].modules);
    given_json("m/1_Pooling/config.json", refusals[_i].pooling);
    ASSERT_FAILS(try_embedder("m", NULL, &model, &error), error, refusals[_i].status,
                 refusals[_i].words);
}

TEST(a_chosen_pooling_excuses_only_the_pooling_config)
{
    const ingot_text_options chosen = {.pooling = "cls"};
    byte_string model;
    ingot_error error;

    given_network_embedder("m");
    given_json("m/modules.json", MODULES(""));
    assert_embeds(converted_embedder("m", &chosen), "a", "f32[2] 2 0");
    given_json("m/modules.json", MODULES(",{'path':'2','type':'" ST "Dense'}"));
    given_safetensors("m/2/model.safetensors", "linear.weight=f32[1,2] 1 1");
    ASSERT_FAILS(try_embedder("m", &chosen, &model, &error), error, INGOT_BAD_MODEL,
                 "2/config.json is missing");
}

TEST(truncate_dim_cuts_after_the_last_module_and_an_option_normalizes_again)
{
    given_json("m/config_sentence_transformers.json", "{'truncate_dim':1}");
    assert_embeds(with_pooling(MODULES(",{'type':'" ST "Normalize'}"), "{}", NULL), "a",
                  "f32[1] 0.6");
    assert_embeds(converted_embedder("m", &(ingot_text_options){.dimensions = 1}), "a", "f32[1] 1");
    assert_embeds(converted_embedder("m", &(ingot_text_options){.normalize = INGOT_YES}), "a",
                  "f32[1] 1");
}

TEST(an_exports_own_sentence_embedding_is_the_result_unless_modules_or_the_user_say_otherwise)
{
    given_network_embedder("m");
    given_member(
        "m/onnx/model.onnx",
        onnx_from_text("input input_ids i64[N,T]; weight table " SAMPLE_TABLE ";"
                       "token_embeddings = Gather(table,input_ids);"
                       "sentence_embedding = ReduceMax(token_embeddings) axes=[1] keepdims=0;"
                       "output token_embeddings; output sentence_embedding;"));
    assert_embeds(converted_embedder("m", NULL), "c", "f32[2] 3 4");
    assert_embeds(converted_embedder("m", &(ingot_text_options){.pooling = "cls"}), "c",
                  "f32[2] 1 0");
    given_json("m/modules.json", MODULES(""));
    given_json("m/1_Pooling/config.json", "{'pooling_mode':'lasttoken'}");
    assert_embeds(converted_embedder("m", NULL), "c", "f32[2] 0 4");
}
