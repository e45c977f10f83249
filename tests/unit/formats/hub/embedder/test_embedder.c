#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/embedders.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/system_calls.h"

static void assert_refuses(const char *source, ingot_status status, const char *words)
{
    byte_string model;
    ingot_error error;

    ASSERT_FAILS(try_embedder(source, NULL, &model, &error), error, status, words);
}

static void move(const char *from, const char *to)
{
    ck_assert_int_eq(rename(test_path(from), test_path(to)), 0);
}

TEST(what_a_folder_lacks_is_named)
{
    given_json("m/README.json", "{}");
    assert_refuses("m", INGOT_BAD_MODEL, "m: the folder has no model");
    given_json("m/pytorch_model.bin", "PK");
    assert_refuses("m", INGOT_UNSUPPORTED, "a PyTorch checkpoint");
    given_json("m/model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
    assert_refuses("m", INGOT_BAD_MODEL, "model.safetensors is only a Git LFS pointer");
    given_static_embedder("m");
    move("m/tokenizer.json", "elsewhere.json");
    assert_refuses("m", INGOT_BAD_MODEL, "no tokenizer.json");
    assert_embeds(
        converted_embedder("m", &(ingot_text_options){.tokenizer = test_path("elsewhere.json")}),
        "a", "f32[2] 1 0");
}

TEST(one_export_is_taken_and_among_several_the_user_chooses)
{
    given_network_embedder("m");
    move("m/onnx/model.onnx", "m/onnx/model_int8.onnx");
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
    given_json("m/onnx/model_fp16.onnx", "?");
    given_json("m/onnx/model_q4.onnx", "?");
    assert_refuses("m", INGOT_BAD_ARGUMENT,
                   "onnx/model_fp16.onnx, onnx/model_int8.onnx, onnx/model_q4.onnx");
    assert_embeds(
        converted_embedder("m", &(ingot_text_options){.model_file = "onnx/model_int8.onnx"}), "a",
        "f32[2] 0.6 0.8");
}

#define LOOKUP(table) "input input_ids i32[N,T];" table "; y = Gather(table,input_ids); output y;"

TEST(external_weights_lie_beside_their_export_and_never_outside)
{
    ingot_tensor table = tensor_from_text(SAMPLE_TABLE);

    given_network_embedder("m");
    given_member("m/onnx/model.onnx", onnx_from_text(LOOKUP("external table f32[7,2] data")));
    given_member("m/onnx/data", (byte_string){(uint8_t *)table.data, table.bytes});
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
    move("m/onnx/data", "secret");
    ck_assert_int_eq(symlink("../../secret", test_path("m/onnx/data")), 0);
    assert_refuses("m", INGOT_BAD_MODEL, "outside the model's folder");
    /* As in a Hugging Face cache, where every file is a link into one folder. */
    move("m/onnx/model.onnx", "blob");
    ck_assert_int_eq(symlink("../../blob", test_path("m/onnx/model.onnx")), 0);
    assert_embeds(converted_embedder("m", NULL), "a", "f32[2] 0.6 0.8");
}

static uint64_t space_of(const char *source)
{
    test_model opened = open_test_model(converted_embedder(source, NULL), NULL);
    ingot_embedder_info info;
    ingot_error error;

    ASSERT_OK(ingot_model_embedder(opened.model, &info, &error), error);
    ingot_arena_destroy(opened.arena);
    return info.space;
}

TEST(external_weights_are_part_of_the_space)
{
    float table[14] = {1};

    given_network_embedder("m");
    given_member("m/onnx/model.onnx", onnx_from_text(LOOKUP("external table f32[7,2] data")));
    given_member("m/onnx/data", (byte_string){(uint8_t *)table, sizeof table});

    uint64_t space = space_of("m");
    ck_assert(space_of("m") == space);
    table[13] = 1;
    given_member("m/onnx/data", (byte_string){(uint8_t *)table, sizeof table});
    ck_assert(space_of("m") != space);
}

static uint64_t space_with_setting(const char *setting)
{
    given_json("m/config.json",
               test_format("{'model_type':'distilbert','dim':2,'hidden_dim':2,'n_layers':1,"
                           "'n_heads':1,'vocab_size':7,'max_position_embeddings':7,%s}",
                           setting));
    return space_of("m");
}

TEST(the_settings_that_shape_a_network_are_part_of_the_space)
{
    static const char *const layers[] = {"attention.q_lin",   "attention.k_lin",  "attention.v_lin",
                                         "attention.out_lin", "ffn.lin1",         "ffn.lin2",
                                         "sa_layer_norm",     "output_layer_norm"};

    given_json("m/tokenizer.json", sample_tokenizer(""));
    given_safetensors("m/model-0.safetensors",
                      "embeddings.word_embeddings.weight=f32[7,2] random;"
                      "embeddings.position_embeddings.weight=f32[7,2] random;"
                      "embeddings.LayerNorm.weight=f32[2] 1 1;"
                      "embeddings.LayerNorm.bias=f32[2] 0 0");
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        given_safetensors(test_format("m/model-0%zu.safetensors", i),
                          test_format("transformer.layer.0.%s.weight=f32[%s] random;"
                                      "transformer.layer.0.%s.bias=f32[2] random",
                                      layers[i], strstr(layers[i], "norm") ? "2" : "2,2",
                                      layers[i]));

    uint64_t space = space_with_setting("'activation':'gelu'");
    ck_assert(space_with_setting("'dropout':0.1") == space);
    ck_assert(space_with_setting("'activation':'relu'") != space);
    ck_assert(space_with_setting("'n_heads':2") != space);
}

static const char *const odd_settings[][3] = {
    {"m/config.json", "[]", "config.json: expected an object"},
    {"m/tokenizer_config.json", "null", "tokenizer_config.json: expected an object"},
    {"m/modules.json", "null", "expected a list of modules"},
    {"m/sentence_bert_config.json", "{'max_seq_length':'16'}", "max_seq_length, from"},
    {"m/sentence_bert_config.json", "{'max_seq_length':7.5}", "not a number of tokens"},
};

LOOP_TEST(a_setting_of_the_wrong_kind_is_refused_and_not_passed_over, COUNT_OF(odd_settings))
{
    given_network_embedder("m");
    given_json(odd_settings[_i][0], odd_settings[_i][1]);
    assert_refuses("m", INGOT_BAD_MODEL, odd_settings[_i][2]);
}

TEST(model2vec_normalizes_or_does_not)
{
    given_static_embedder("m");
    given_json("m/config.json", "{'normalize':'true'}");
    assert_refuses("m", INGOT_BAD_MODEL, "is not true or false");
}

static const char *const unsuited[][2] = {
    {"input input_ids i64[N,T]; input pixels f32[N]; y = Neg(pixels); output y;", "\"pixels\""},
    {"input input_ids i64[1,128]; y = Cast(input_ids) to=1; output y;", "got i64[1,128]"},
    {"input input_ids i64[N,T]; y = Neg(input_ids); output y;", "no output of the network"},
};

LOOP_TEST(a_network_that_is_no_embedder_is_refused_if_it_is_asked_to_be_one, COUNT_OF(unsuited))
{
    given_network_embedder("m");
    given_json("m/modules.json", "[{'type':'sentence_transformers.models.Transformer'}]");
    given_member("m/onnx/model.onnx", onnx_from_text(unsuited[_i][0]));
    assert_refuses("m", INGOT_UNSUPPORTED, unsuited[_i][1]);
}

TEST(a_network_may_pool_by_itself)
{
    given_network_embedder("m");
    given_member("m/onnx/model.onnx",
                 onnx_from_text("input input_ids i64[1,T]; weight table " SAMPLE_TABLE ";"
                                "rows = Gather(table,input_ids);"
                                "y = ReduceMax(rows) axes=[1] keepdims=0; output y;"));
    assert_embeds(converted_embedder("m", NULL), "c", "f32[2] 0.6 0.8");
}

/* Such models are also small enough to be seeds for the loader's fuzzer. */
LOOP_TEST(a_tokenizer_that_needs_no_unicode_tables_makes_a_small_model, 2)
{
    (_i ? given_network_embedder : given_static_embedder)("m");
    given_json("m/tokenizer.json",
               "{'model':{'vocab':{'?':0,'a':3,'b':4,'ab':5},'merges':['a b']}}");

    byte_string model = converted_embedder("m", &(ingot_text_options){.prompt = "a"});
    ck_assert_uint_lt(model.size, 16384);
    assert_embeds(model, "b", "f32[2] 0.6 -0.8");
}

static bool was_cached(const ingot_text_options *text)
{
    ingot_convert_options options = {.text = *text};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_converted result;
    ingot_error error;

    options.text.importer = ingot_text_importer();
    ASSERT_OK(ingot_convert_cached(arena, test_path("m"), test_path("m/cache"), &options, &result,
                                   &error),
              error);
    ingot_arena_destroy(arena);
    return result.was_cached;
}

TEST(the_cache_notices_a_changed_file_a_new_one_and_another_recipe)
{
    const ingot_text_options plain = {0};

    given_network_embedder("m");
    ck_assert(!was_cached(&plain) && was_cached(&plain));
    given_json("m/tokenizer.json", sample_tokenizer("'version':'1.0',"));
    ck_assert(!was_cached(&plain) && was_cached(&plain));
    given_json("m/sentence_bert_config.json", "{'max_seq_length':16}");
    ck_assert(!was_cached(&plain) && was_cached(&plain));
    ck_assert(!was_cached(&(ingot_text_options){.prompt = ""}));
    ck_assert(!was_cached(&(ingot_text_options){.dimensions = 1}));
}

TEST(failing_any_allocation_or_system_call_is_an_error_and_leaves_nothing)
{
    const char *folder = given_network_embedder("m");
    ingot_convert_options options = {.text = {.importer = ingot_text_importer()}};
    byte_string expected = converted_embedder("m", NULL);
    process_counts before = count_process();
    allocation_counts counts = {0};
    ingot_arena *arena = counted_arena(&counts);
    size_t live_bytes = counts.live_bytes;
    const char *failed = "";

    for (long skipped = 0; failed; skipped++) {
        ingot_converted result;
        ingot_error error;

        fail_system_call_after(skipped);
        ingot_status status = ingot_convert_to_memory(arena, folder, &options, &result, &error);
        failed = stop_failing_system_calls();
        if (status == INGOT_OK) {
            REQUIRE(result.bytes == expected.size &&
                    !memcmp(result.data, expected.data, result.bytes));
            ingot_arena_reset(arena);
        }
        REQUIRE(status == INGOT_OK || status == INGOT_NO_MEMORY || status == INGOT_SYSTEM_ERROR);
        REQUIRE(counts.live_bytes == live_bytes);
    }
    ingot_arena_destroy(arena);
    assert_nothing_left_since(before);
}
