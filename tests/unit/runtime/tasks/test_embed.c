#include <string.h>

#include "formats/flat/reader.h"
#include "tests/unit/support/counting_allocator.h"
#include "tests/unit/support/embedders.h"
#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"

enum { WIDTH = 24, TEXT_COUNT = 300, KIND_COUNT = 4 };

#define QUANTIZED(input)                                                               \
    "q,scale,zero = DynamicQuantizeLinear(" input "); sums = MatMulInteger(q,w,zero);" \
    "f = Cast(sums) to=1; both = Mul(scale,s); p = Mul(f,both);"

static const char *network_text(bool has_texts_second)
{
    const char *weights = "";

    for (int i = 0; i < WIDTH * WIDTH; i++)
        weights = test_format("%s %d", weights, i * 37 % 255 - 127);
    return test_format(
        "input input_ids i64[N,T]; weight table f32[7,24] random; weight w i8[24,24]%s;"
        "weight s f32[] 0.01; weight d f32[24,24] random; rows = Gather(table,input_ids);"
        "columns = Transpose(rows) perm=[0,2,1]; scores = MatMul(rows,columns);"
        "shares = Softmax(scores); mixed = MatMul(shares,rows); x = MatMul(mixed,d); %s output y;",
        weights,
        has_texts_second
            ? "t = Transpose(x) perm=[1,0,2];" QUANTIZED("t") "y = Transpose(p) perm=[1,0,2];"
            : QUANTIZED("x") "y = Tanh(p);");
}

/* A table; and networks with attention and a dynamic range, of which the last two run alone. */
static byte_string sample_embedder(int kind)
{
    ingot_convert_options options = {.text = {.importer = ingot_text_importer()},
                                     .skipped_passes = kind == 3 ? UINT32_MAX : 0};
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;

    if (kind) {
        given_network_embedder("m");
        given_member("m/onnx/model.onnx", onnx_from_text(network_text(kind == 2)));
    } else {
        given_static_embedder("m");
        given_safetensors("m/model.safetensors", "embeddings=f32[7,24] random");
    }
    ASSERT_OK(ingot_convert_to_file(arena, test_path("m"), test_path("m.ingot"), &options, &error),
              error);
    ingot_arena_destroy(arena);
    return test_read_file(test_path("m.ingot"));
}

static const ingot_text *sample_texts(void)
{
    ingot_text *texts = test_allocate(TEXT_COUNT * sizeof *texts);

    for (size_t i = 0; i < TEXT_COUNT; i++) {
        size_t words = i == 200 ? 5000 : i % 9;
        char *text = memset(test_allocate(2 * words), ' ', 2 * words);
        for (size_t word = 0; word < words; word++)
            text[2 * word] = "abcqz"[(size_t)(2.5f * (test_random() + 1))];
        texts[i] = (ingot_text){.data = text, .bytes = 2 * words};
    }
    return texts;
}

static float *embed_all(ingot_session session, const ingot_text *texts, size_t at_once)
{
    float *vectors = test_allocate(sizeof(float[TEXT_COUNT][WIDTH]));
    ingot_error error;

    for (size_t i = 0; i < TEXT_COUNT; i += at_once)
        ASSERT_OK(ingot_embed(session, texts + i, at_once, vectors + i * WIDTH, at_once * WIDTH,
                              NULL, NULL, &error),
                  error);
    return vectors;
}

LOOP_TEST(a_text_has_the_same_bits_alone_in_any_batch_and_on_any_threads, KIND_COUNT)
{
    byte_string model = sample_embedder(_i);
    const ingot_text *texts = sample_texts();
    flat_model file;

    ck_assert_int_eq(flat_open(model.data, model.size, &file, NULL), INGOT_OK);
    ck_assert_int_eq(!!(file.embedder->flags & EMBEDDER_RUNS_ALONE), _i >= 2);
    for (size_t set = 0; ingot_kernel_set(set); set++) {
        const float *alone = NULL;
        for (int32_t threads = 1; threads <= 3; threads += 2) {
            ingot_session_options options = {.threads = threads, .kernels = ingot_kernel_set(set)};
            test_model opened = open_test_model(model, &options);
            alone = alone ? alone : embed_all(opened.session, texts, 1);
            ck_assert_mem_eq(embed_all(opened.session, texts, TEXT_COUNT), alone,
                             sizeof(float[TEXT_COUNT][WIDTH]));
            ck_assert_mem_eq(embed_all(opened.session, texts, 20), alone,
                             sizeof(float[TEXT_COUNT][WIDTH]));
            ingot_arena_destroy(opened.arena);
        }
    }
}

TEST(a_run_after_embedding_still_takes_one_range_for_the_batch)
{
    const char *network =
        "input input_ids i64[N,T]; weight table f32[7,1] 0 0 0 2.4 255 0 0;"
        "weight w i8[1,1] 1; weight s f32[] 1; x = Gather(table,input_ids);" QUANTIZED(
            "x") "output p;";
    ingot_text texts[] = {text_of("a"), text_of("b")};
    ingot_tensor ids = tensor_from_text("i64[2,3] 1 3 2 1 4 2");
    ingot_tensor expected = tensor_from_text("f32[2,3,1] 0 2 0 0 255 0");
    ingot_tensor output = {0};
    float vectors[2];
    ingot_error error;

    given_network_embedder("m");
    given_member("m/onnx/model.onnx", onnx_from_text(network));

    test_model opened = open_test_model(
        converted_embedder("m", &(ingot_text_options){.normalize = INGOT_NO}), NULL);
    ASSERT_OK(ingot_embed(opened.session, texts, 2, vectors, 2, NULL, NULL, &error), error);
    ck_assert_float_eq_tol(vectors[0], 0.8f, 1e-6f);
    ASSERT_OK(ingot_run(opened.session, &ids, 1, &output, 1, NULL, &error), error);
    assert_tensors_match(&output, &expected, 0);
    ingot_arena_destroy(opened.arena);
}

LOOP_TEST(a_warm_call_allocates_nothing_and_a_buffer_will_do, 2)
{
    enum { BUFFER_BYTES = 1 << 20 };
    byte_string model = sample_embedder(_i);
    const ingot_text *texts = sample_texts();
    allocation_counts counts = {0};
    ingot_arena *arena = counted_arena(&counts);
    ingot_session session;
    ingot_error error;

    ASSERT_OK(start_session(arena, model, NULL, &session, &error), error);

    const float *expected = embed_all(session, texts, TEXT_COUNT);
    size_t allocations = counts.allocations;
    embed_all(session, texts, TEXT_COUNT);
    ck_assert_uint_eq(counts.allocations, allocations);
    ingot_arena_destroy(arena);
    ck_assert_uint_eq(counts.live_bytes, 0);
    arena = ingot_arena_from_buffer(test_allocate(BUFFER_BYTES), BUFFER_BYTES, NULL);
    ASSERT_OK(start_session(arena, model, NULL, &session, &error), error);
    ck_assert_mem_eq(embed_all(session, texts, TEXT_COUNT), expected,
                     sizeof(float[TEXT_COUNT][WIDTH]));
    ingot_arena_destroy(arena);
}

static int32_t always(void *context)
{
    (void)context;
    return 1;
}

LOOP_TEST(counts_and_cuts_are_told_and_bad_calls_are_named, 2)
{
    test_model opened = open_test_model(sample_embedder(_i), NULL);
    ingot_text texts[] = {text_of("a b"), sample_texts()[200], {.bytes = 1}};
    ingot_embed_options cancelled = {.cancel = always};
    float vectors[3 * WIDTH];
    ingot_text_info infos[2];
    ingot_error error;

    ASSERT_OK(ingot_embed(opened.session, texts, 2, vectors, 48, infos, NULL, &error), error);
    ck_assert(infos[0].token_count == (_i ? 4 : 2) && !infos[0].was_cut && infos[1].was_cut);
    ASSERT_OK(ingot_embed(opened.session, NULL, 0, NULL, 0, NULL, NULL, &error), error);
    ASSERT_FAILS(ingot_embed(opened.session, texts, 2, vectors, 47, NULL, NULL, &error), error,
                 INGOT_SHORT_BUFFER, "take 48 floats");
    ck_assert_uint_eq(error.needed_bytes, 48 * sizeof(float));
    ASSERT_FAILS(ingot_embed(opened.session, texts, 3, vectors, 72, NULL, NULL, &error), error,
                 INGOT_BAD_ARGUMENT, "text 2 is NULL");
    ASSERT_FAILS(ingot_embed(opened.session, texts, 1, vectors, 24, NULL, &cancelled, &error),
                 error, INGOT_CANCELLED, "hook");
    ingot_arena_reset(opened.arena);
    ASSERT_FAILS(ingot_embed(opened.session, texts, 1, vectors, 24, NULL, NULL, &error), error,
                 INGOT_STALE, "reset");
    ingot_arena_destroy(opened.arena);
}

typedef struct {
    ingot_session session;
    const ingot_text *texts;
    float *vectors;
    ingot_status status;
} racer;

static void *embed_until_stopped(void *argument)
{
    racer *self = argument;

    do
        self->status = ingot_embed(self->session, self->texts, TEXT_COUNT, self->vectors,
                                   (size_t)TEXT_COUNT * WIDTH, NULL, NULL, NULL);
    while (self->status == INGOT_OK);
    return NULL;
}

LOOP_TEST(a_reset_may_come_at_any_moment, 2)
{
    byte_string model = sample_embedder(_i);
    racer self = {.texts = sample_texts(),
                  .vectors = test_allocate(sizeof(float[TEXT_COUNT][WIDTH]))};
    ingot_arena *arena = ingot_arena_create(NULL);

    for (long round = 0; round < 200; round++) {
        REQUIRE(!start_session(arena, model, &(ingot_session_options){.threads = 2}, &self.session,
                               NULL));

        pthread_t thread = start_thread(embed_until_stopped, &self);
        sleep_microseconds(round * 5);
        ingot_arena_reset(arena);
        pthread_join(thread, NULL);
        REQUIRE(self.status == INGOT_CANCELLED || self.status == INGOT_STALE);
    }
    ingot_arena_destroy(arena);
}

/* Every byte of the recipe, with its checksum mended. */
LOOP_TEST(a_forged_recipe_gives_an_error_or_some_vector, 2)
{
    byte_string model = sample_embedder(_i);
    ingot_text text = text_of("a b zebra");
    ingot_arena *arena = ingot_arena_create(&(ingot_arena_options){.max_bytes = 1 << 24});
    size_t refused = 0;
    flat_model file;

    ck_assert_int_eq(flat_open(model.data, model.size, &file, NULL), INGOT_OK);
    for (size_t bit = 0; bit < 8 * sizeof *file.embedder; bit++) {
        uint8_t *byte = (uint8_t *)file.embedder + bit / 8;
        float vector[WIDTH];
        ingot_session session;

        *byte ^= (uint8_t)(1 << bit % 8);
        ((flat_header *)model.data)->graph_checksum = flat_graph_checksum(file.header);
        REQUIRE(start_session(arena, model, NULL, &session, NULL) == INGOT_OK);
        refused += ingot_embed(session, &text, 1, vector, WIDTH, NULL, NULL, NULL) != INGOT_OK;
        *byte ^= (uint8_t)(1 << bit % 8);
        ingot_arena_reset(arena);
    }
    ck_assert_uint_ge(refused, 8 * sizeof file.embedder->reserved);
    ingot_arena_destroy(arena);
}
