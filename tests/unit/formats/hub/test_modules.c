#include <string.h>

#include "tests/unit/support/embedders.h"

#define MODULES(more)                      \
    "[{'path':'','type':'a.Transformer'}," \
    "{'path':'1_Pooling','type':'b.c.Pooling'}" more "]"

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
    assert_embeds(with_pooling(MODULES(",{'path':'2','type':'Dense'},{'type':'Normalize'}"),
                               "{'pooling_mode':'cls'}", NULL),
                  "a", "f32[3] 0.6 0 0.8");
    assert_embeds(with_pooling(MODULES(",{'path':'2','type':'Dense'},{'path':'3','type':'Dense'}"),
                               "{'pooling_mode':'cls'}", NULL),
                  "a", "f32[1] 0.7615942");
}

TEST(a_folder_without_modules_says_what_was_guessed)
{
    given_network_embedder("m");
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
    ck_assert_ptr_nonnull(strstr(embedder_notes(), "pooling: mean (a guess"));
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
    {MODULES(",{'path':'../x','type':'Dense'}"), "{}", INGOT_BAD_MODEL,
     "../x/config.json is missing"},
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
    given_json("m/modules.json", MODULES(",{'path':'2','type':'Dense'}"));
    given_safetensors("m/2/model.safetensors", "linear.weight=f32[1,2] 1 1");
    ASSERT_FAILS(try_embedder("m", &chosen, &model, &error), error, INGOT_BAD_MODEL,
                 "2/config.json is missing");
}
