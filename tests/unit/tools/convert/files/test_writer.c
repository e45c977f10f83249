#include <string.h>

#include "formats/flat/reader.h"
#include "tests/unit/support/models.h"

/* Between them they have most operators, so they also seed the fuzzers. */
static const char *const models[] = {
    "input x f32[N,2,5,5]; weight w f32[4,2,3,3] random; weight b f32[4] random;"
    "weight v f32[4] 1 2 3 4; weight d f32[4,1,3,3] random; weight m f32[17,4] random;"
    "c = Conv(x,w,b) pads=[1,1,1,1] strides=[1,1] dilations=[1,1];"
    "n = BatchNormalization(c,b,b,b,v); r = Relu(n); e = Conv(r,d) group=4 auto_pad='SAME_UPPER';"
    "s = Add(e,r); p = MaxPool(s) kernel_shape=[2,2] strides=[2,2] ceil_mode=1;"
    "a = AveragePool(p) kernel_shape=[2,2] pads=[0,1,0,1] count_include_pad=1;"
    "g = GlobalAveragePool(a); f = Flatten(g); y = Gemm(f,m) transB=1 alpha=0.5; output y;",

    "input ids i64[B,T]; weight table f32[4,4] random; weight w f32[4,4] random;"
    "weight s f32[4] random; weight heads i64[4] 0 0 2 2; e = Gather(table,ids);"
    "n = LayerNormalization(e,s,s) axis=-1; q = MatMul(n,w); h = Reshape(q,heads);"
    "k = Transpose(h) perm=[0,1,3,2]; a = MatMul(h,k); p = Softmax(a); t = Erf(p); y = Tanh(t);"
    "z = ArgMax(q) axis=2 keepdims=0; output y; output z;",

    "input x f32[N,4]; weight zero i64[1] 0; weight one i64[1] 1; weight pads i64[4] 0 1 0 2;"
    "listed first i64[] 0; listed step i64[] 1; s = Shape(x); n = Gather(s,first);"
    "r = Range(first,n,step); u = Unsqueeze(r,one); e = Expand(u,s); c = Cast(e) to=1;"
    "j = Concat(x,c) axis=1; p = Pad(j,pads) mode='reflect'; l = Slice(p,zero,one,one,one);"
    "y = Squeeze(l,one); a,b = Split(x) axis=1; o = ConstantOfShape(s) value={i32[1] 7};"
    "output y; output a; output b; output o;",

    "input x f32[N,3]; input i i32[3]; weight two f32[] 2; weight axes i64[1] 1; a = Abs(x);"
    "b = Sqrt(a); c = Pow(b,two); d = Div(c,x); l = Less(d,x); e = Equal(i,i); m = And(l,e);"
    "w = Where(m,d,two); g = Sigmoid(w); h = Mul(g,w); k = Clip(h,,two); q = Div(i,i);"
    "y = ReduceSum(k,axes); z = ReduceMax(q) axes=[0]; v = ReduceMean(x); output y; output z;"
    "output v;",

    "input x f32[N]; input s i64[2]; input p i64[2]; e = Expand(x,s); r = Reshape(e,s);"
    "y = Slice(r,p,s); z = Pad(x,p); output y; output z;",

    "input x f32[N,3]; weight w f16[2] 1 2; declare b f32[N,3];"
    "a,b = my.Layer(x,,w) size=3 gain=0.5 mode='fast' table={u8[2] 1 2}; y = Add(a,b); output y;",
};

static flat_model opened(byte_string file)
{
    flat_model model;
    ingot_error error;

    ASSERT_OK(flat_open(file.data, file.size, &model, &error), error);
    ASSERT_OK(flat_verify_weights(&model, &error), error);
    return model;
}

LOOP_TEST(the_same_source_gives_the_same_bytes, COUNT_OF(models))
{
    byte_string source = onnx_from_text(models[_i]);
    ingot_convert_options options = {.allow_custom = true};
    ingot_converted results[2];
    ingot_arena *arenas[2];
    ingot_error error;

    /* What the memory held before must not show. */
    for (int i = 0; i < 2; i++) {
        size_t bytes = 4 << 20;
        arenas[i] = ingot_arena_from_buffer(memset(test_allocate(bytes), -i, bytes), bytes, NULL);
        ASSERT_OK(ingot_convert_from_memory(arenas[i], source.data, source.size, &options,
                                            &results[i], &error),
                  error);
    }
    ck_assert_uint_eq(results[0].bytes, results[1].bytes);
    ck_assert_int_eq(memcmp(results[0].data, results[1].data, results[0].bytes), 0);
    ingot_arena_destroy(arenas[0]);
    ingot_arena_destroy(arenas[1]);
}

LOOP_TEST(weights_are_aligned_to_64_and_small_ones_to_16, COUNT_OF(models))
{
    byte_string file = converted_from_text(models[_i], &(ingot_convert_options){.allow_custom = 1});
    flat_model model = opened(file);

    ck_assert_uint_eq(model.header->file_bytes, file.size);
    ck_assert_int_eq((model.weights - file.data) % 64, 0);
    for (size_t i = 0; i < model.counts[FLAT_CONSTANTS]; i++) {
        const flat_constant *constant = &model.constants[i];
        tensor_shape shape = flat_constant_shape(&model, constant);
        size_t bytes = 0;
        ck_assert(flat_stored_bytes(constant->type, &shape, constant->layout, &bytes));
        ck_assert_uint_eq(constant->offset % (bytes >= 64 ? 64 : 16), 0);
    }
}

static const struct {
    const char *second;
    size_t stored;
} pairs[] = {{"f32[2] 0 0", 1}, {"f32[2] 0 -0", 2}, {"f32[1,2] 0 0", 2}, {"i32[2] 0 0", 2}};

LOOP_TEST(constants_are_stored_once_if_type_shape_and_bits_are_equal, COUNT_OF(pairs))
{
    const char *text =
        test_format("weight a f32[2] 0 0; weight b %s; output a; output b;", pairs[_i].second);

    ck_assert_uint_eq(opened(converted_from_text(text, NULL)).counts[FLAT_CONSTANTS],
                      pairs[_i].stored);
    assert_model_gives(text, "", test_format("f32[2] 0 0; %s", pairs[_i].second));
}

TEST(an_output_may_be_an_input_or_a_constant)
{
    assert_model_gives("input x f32[2]; weight w i64[2] 5 6; weight none f32[0]; y = Neg(x);"
                       "output x; output w; output none; output y; output y;",
                       "f32[2] 1 2", "f32[2] 1 2; i64[2] 5 6; f32[0]; f32[2] -1 -2; f32[2] -1 -2");
}
