#include "tests/unit/support/embedders.h"

#define SENTENCE "m/sentence_bert_config.json"
#define MODEL "m/config_sentence_transformers.json"
#define TOKENIZER "m/tokenizer_config.json"

/* A file, its settings, and what the error must name. */
static const char *const refused[][3] = {
    {SENTENCE, "{'novelty':1}", "sentence_bert_config.json: the setting \"novelty\""},
    {SENTENCE, "{'do_lower_case':'yes'}", "\"do_lower_case\" = \"yes\""},
    {SENTENCE, "{'transformer_task':'fill-mask'}", "transformer_task"},
    {SENTENCE, "{'tokenizer_name_or_path':'x'}", "tokenizer_name_or_path"},
    {SENTENCE, "{'config_args':{'num_hidden_layers':2}}", "num_hidden_layers"},
    {SENTENCE, "{'modality_config':{'text':{'method_output_name':['hidden_states',1]}}}",
     "modality_config: text: the setting \"method_output_name\""},
    {SENTENCE, "{'modality_config':{'text':{},'message':{}}}",
     "modality_config: the setting \"message\""},
    {SENTENCE, "{'modality_config':{'image':{}}}", "takes no text"},
    {SENTENCE, "{'processing_kwargs':{'text':{'truncation':false}}}",
     "processing_kwargs: text: the setting \"truncation\" = false"},
    {SENTENCE, "{'processing_kwargs':[1]}", "processing_kwargs: expected an object"},
    {"m/sentence_albert_config.json", "{'novelty':1}", "sentence_albert_config.json"},
    {MODEL, "{'novelty':1}", "config_sentence_transformers.json: the setting \"novelty\""},
    {MODEL, "{'similarity_fn_name':'MaxSim'}", "similarity_fn_name \"MaxSim\""},
    {MODEL, "{'truncate_dim':'1'}", "truncate_dim"},
    {MODEL, "{'prompts':{'query':1}}", "prompts must give a text"},
    {MODEL, "{'prompts':{'passage':'b '}}", "choose --prompt \"b \" or --prompt \"\""},
    {TOKENIZER, "{'auto_map':{'AutoTokenizer':'x.Y'}}",
     "tokenizer_config.json: the setting \"auto_map\""},
    {TOKENIZER, "{'tokenizer_class':'BertJapaneseTokenizer'}", "\"BertJapaneseTokenizer\""},
    {TOKENIZER, "{'tokenizer_class':'T5Tokenizer','add_prefix_space':false}", "add_prefix_space"},
    {SENTENCE,
     "{'tokenizer_args':{'padding_side':'left'},'processing_kwargs':{'text':{'padding':'max_length'"
     "}}}",
     "padding_side is left"},
    {TOKENIZER, "{'truncation_side':'left'}", "truncation_side"},
    {TOKENIZER, "{'added_tokens_decoder':{'x':{}}}", "\"x\", in added_tokens_decoder"},
    {"m/special_tokens_map.json", "{'do_lower_case':false}", "special_tokens_map.json"},
    {"m/adapter_config.json", "{}", "adapter_config.json"},
};

static void assert_refused_for(const char *words)
{
    byte_string model;
    ingot_error error;
    ingot_status status = try_embedder("m", NULL, &model, &error);

    ck_assert_int_ne(status, INGOT_OK);
    ASSERT_FAILS(status, error, status, words);
}

LOOP_TEST(a_setting_that_is_not_obeyed_is_refused_by_name, COUNT_OF(refused))
{
    given_network_embedder("m");
    given_json(refused[_i][0], refused[_i][1]);
    assert_refused_for(refused[_i][2]);
}

static const char *const refused_members[][2] = {
    {"'novelty':1,", "tokenizer.json: the setting \"novelty\""},
    {"'added_tokens':[{'content':'a','novelty':1}],", "an added token: the setting \"novelty\""},
    {"'truncation':{'max_length':9,'direction':'Left'},", "on the left"},
};

LOOP_TEST(an_unknown_setting_in_the_tokenizer_is_refused, COUNT_OF(refused_members))
{
    given_network_embedder("m");
    given_json("m/tokenizer.json", sample_tokenizer(refused_members[_i][0]));
    assert_refused_for(refused_members[_i][1]);
}

TEST(an_unknown_setting_of_model2vec_is_refused)
{
    given_static_embedder("m");
    given_json("m/config.json", "{'normalize':true,'max_length':512,'apply_pca':256}");
    assert_embeds(converted_embedder("m", NULL), "c", "f32[2] 0.6 -0.8");
    given_json("m/config.json", "{'normalize':true,'max_length':64}");
    assert_refused_for("config.json: the setting \"max_length\"");
}

TEST(settings_that_change_nothing_pass_and_so_does_any_that_is_null)
{
    given_network_embedder("m");
    given_json(
        SENTENCE,
        "{'transformer_task':'feature-extraction','novelty':null,"
        "'modality_config':{'text':{'method':'forward','method_output_name':'last_hidden_state'}},"
        "'module_output_name':'token_embeddings','model_args':{'trust_remote_code':true}}");
    given_json(TOKENIZER, "{'vocab_file':'x','init_inputs':[],'from_slow':false,"
                          "'lowercase':false,'wordpieces_prefix':'@@','max_seq_length':1}");
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
}
