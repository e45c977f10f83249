#include "tests/unit/support/models.h"

static const struct {
    ingot_state_link states[2];
    const char *words;
} refusals[] = {
    {{{.output = "z", .input = "a"}}, "no output is named \"z\""},
    {{{.output = "y", .input = "z"}}, "no input is named \"z\""},
    {{{.output = "y", .input = "a"}, {.output = "y", .input = "a"}}, "\"a\" is tied twice"},
    {{{.output = "y", .input = "long"}},
     "output \"y\", f32[2], cannot feed input \"long\", f32[3]"},
    {{{.output = "y", .input = "whole"}}, "cannot feed"},
    {{{.output = "y", .input = "any"}}, "cannot feed"},
    {{{.output = "y", .input = "list"}}, "cannot feed"},
};

LOOP_TEST(a_tie_that_cannot_hold_is_refused, COUNT_OF(refusals))
{
    ingot_convert_options options = {.states = refusals[_i].states,
                                     .state_count = refusals[_i].states[1].input ? 2 : 1};
    ingot_error error;

    ASSERT_FAILS(
        try_convert("input a f32[2]; input long f32[3]; input whole i32[2];"
                    "input any f32[...]; input list sequence f32[2]; y = Neg(a); output y;",
                    &options, &(byte_string){0}, &error),
        error, INGOT_BAD_ARGUMENT, refusals[_i].words);
}
