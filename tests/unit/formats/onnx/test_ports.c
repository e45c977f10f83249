#include "tests/unit/support/models.h"

static const char *port_text(const ingot_port *port)
{
    const char *sizes = port->rank < 0 ? "..." : "";

    for (int axis = 0; axis < port->rank; axis++) {
        const char *symbol = port->symbols[axis] ? port->symbols[axis] : "?";
        sizes = test_format(
            "%s%s%s", sizes, axis ? "," : "",
            port->shape[axis] < 0 ? symbol : test_format("%lld", (long long)port->shape[axis]));
    }
    return test_format("%s %s[%s]", port->name, ingot_type_name(port->type), sizes);
}

/* "x f32[N] -> y f32[N]" */
static const char *ports_of(const char *model, const ingot_convert_options *options)
{
    test_model opened = open_test_model(converted_from_text(model, options), NULL);
    const char *text = "";
    ingot_port port;

    for (size_t i = 0; ingot_model_input(opened.model, i, &port, NULL) == INGOT_OK; i++)
        text = test_format("%s%s ", text, port_text(&port));
    text = test_format("%s->", text);
    for (size_t i = 0; ingot_model_output(opened.model, i, &port, NULL) == INGOT_OK; i++)
        text = test_format("%s %s", text, port_text(&port));
    ingot_arena_destroy(opened.arena);
    return text;
}

TEST(ports_keep_their_names_order_types_and_symbols)
{
    ck_assert_str_eq(ports_of("input b i64[N,?,3]; input a f32[...]; input unused bool[];"
                              "y = Neg(a); z = Neg(b); output z i64[N,T,3]; output y;",
                              NULL),
                     "b i64[N,?,3] a f32[...] unused bool[] -> z i64[N,T,3] y f32[...]");
}

TEST(a_weight_that_is_listed_as_an_input_is_not_asked_for)
{
    const char *model = "opset 8; input w f32[2]; input x f32[2]; weight w f32[2] 1 2;"
                        "y = Add(x,w); output y;";

    ck_assert_str_eq(ports_of(model, NULL), "x f32[2] -> y f32[2]");
    assert_model_gives(model, "f32[2] 10 20", "f32[2] 11 22");
}

TEST(real_shapes_win_over_outdated_ones)
{
    const char *model = "input x f32[a,1]; declare t i64[7,7,7]; t = Neg(x); y = Abs(t);"
                        "z = Neg(t); w = Neg(z); output y f32[b,1]; output z f32[5,2];"
                        "output w i32[c];";

    ck_assert_str_eq(ports_of(model, NULL), "x f32[a,1] -> y f32[b,1] z f32[?,1] w f32[?,1]");
    assert_model_gives(model, "f32[3,1] 1 -2 3",
                       "f32[3,1] 1 2 3; f32[3,1] 1 -2 3; f32[3,1] -1 2 -3");
}

TEST(sizes_that_share_a_name_may_differ)
{
    assert_model_gives("input a f32[N]; input b f32[N]; y = Concat(a,b) axis=0; output y;",
                       "f32[1] 1; f32[2] 2 3", "f32[3] 1 2 3");
}

#define TWO_STEPS \
    "input a f32[N,T]; input b f32[N,1]; t = Neg(a); y = Add(t,b); output y f32[N,out];"

TEST(a_dimension_is_fixed_wherever_it_appears)
{
    ingot_convert_options options = {.fixed_sizes = &(ingot_fixed_size){.name = "N", .size = 4},
                                     .fixed_size_count = 1};

    ck_assert_str_eq(ports_of(TWO_STEPS, &options), "a f32[4,T] b f32[4,1] -> y f32[4,out]");
}

LOOP_TEST(a_dimension_that_no_input_has_is_refused_with_those_that_exist, 2)
{
    ingot_convert_options options = {.fixed_sizes =
                                         &(ingot_fixed_size){.name = _i ? "out" : "M", .size = 4},
                                     .fixed_size_count = 1};
    ingot_error error;

    ASSERT_FAILS(try_convert(TWO_STEPS, &options, &(byte_string){0}, &error), error,
                 INGOT_BAD_ARGUMENT, "; a has \"N\"; a has \"T\"");
}

TEST(chosen_outputs_drop_the_nodes_and_inputs_that_they_do_not_need)
{
    ingot_convert_options options = {.outputs = (const char *[]){"t", "a"}, .output_count = 2};

    ck_assert_str_eq(ports_of(TWO_STEPS "z = Unheard(y); output z;", &options),
                     "a f32[N,T] -> t f32[?,?] a f32[N,T]");
}

TEST(a_chosen_output_must_exist)
{
    ingot_convert_options options = {.outputs = (const char *[]){"u"}, .output_count = 1};
    ingot_error error;

    ASSERT_FAILS(try_convert(TWO_STEPS, &options, &(byte_string){0}, &error), error,
                 INGOT_BAD_ARGUMENT, "output \"u\": the model has no tensor of that name");
}

static const struct {
    const char *model;
    ingot_status status;
    const char *words;
} refused[] = {
    {"input x f32[1];", INGOT_BAD_MODEL, "the graph has no outputs"},
    {"input x; output x;", INGOT_UNSUPPORTED, "input \"x\": only tensors of a stated type"},
    {"input x f32[1,1,1,1,1,1,1,1,1]; output x;", INGOT_UNSUPPORTED,
     "input \"x\": its rank is over the limit of 8"},
    {"input x f32[4294967296,N,4294967296]; output x;", INGOT_BAD_MODEL, "too many elements"},
};

LOOP_TEST(a_port_that_cannot_be_is_named, COUNT_OF(refused))
{
    ingot_error error;

    ASSERT_FAILS(try_model(refused[_i].model, "", &error), error, refused[_i].status,
                 refused[_i].words);
}

TEST(a_size_that_the_model_fixes_cannot_be_changed)
{
    const char *model = "input x f32[2,?]; y = Neg(x); output y;";
    ingot_fixed_size sizes[] = {{.name = "x.0", .size = 2}, {.name = "x.1", .size = 3}};
    ingot_convert_options options = {.fixed_sizes = sizes, .fixed_size_count = 2};
    ingot_error error;

    ck_assert_str_eq(ports_of(model, &options), "x f32[2,3] -> y f32[2,3]");
    sizes[0].size = 4;
    ASSERT_FAILS(try_convert(model, &options, &(byte_string){0}, &error), error, INGOT_BAD_ARGUMENT,
                 "the model fixes \"x.0\" at 2, so it cannot be 4");
}
