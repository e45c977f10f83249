#include "tests/unit/tools/cli/program.h"

/* An escape, the one-character form of "escape [", a right-to-left mark, a stray byte, an
 * overlong letter, half of a surrogate pair; and then what is harmless, the last being U+FFFD. */
#define HOSTILE "\033c\302\233\342\200\217\377\301\201\355\240\200\"\\%s&山\357\277\275"
#define PLAIN \
    "?c????"  \
    "????\"\\%s&山\357\277\275"
#define DOT  \
    "?c????" \
    "????\\\"\\\\%s&amp;山\357\277\275"
#define JSON \
    "\\u001bc\\u009b\\u200f\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\\"\\\\%s&山\357\277\275"

static const struct {
    const char *arguments;
    const char *words;
} views[] = {
    {"info m.onnx", "output      " PLAIN ": f32[" PLAIN "]\n"},
    {"info m.onnx --json",
     "{\"name\": \"" JSON "\", \"type\": \"f32\", \"shape\": [\"" JSON "\"]}"},
    {"info m.onnx --dot", "label=\"" DOT "\\nf32[" DOT "]\"];\n"},
    {"info m.onnx --tensors", PLAIN "\tf32[N]\tNeg\n"},
    {"run m.onnx x.npy", PLAIN ": f32[4096]\n"},
    {"bench m.onnx x.npy --runs 1 --profile", "negate  " PLAIN "\n"},
    {"bench m.onnx x.npy --runs 1 --profile --json", "\"name\": \"" JSON "\"}"},
};

LOOP_TEST(a_hostile_name_is_plain_text_in_a_result, COUNT_OF(views))
{
    given_onnx("m.onnx",
               "input x f32[N];" HOSTILE " = Neg(x); output " HOSTILE " f32[" HOSTILE "];");
    given_npy("x.npy", "f32[4096] random");
    assert_contains(output_of(views[_i].arguments), views[_i].words);
}

TEST(a_hostile_name_is_plain_text_in_an_error)
{
    given_onnx("m.onnx", "y = Neg(" HOSTILE "); output y;");
    assert_refused("info m.onnx", 1, "nothing defines \"" PLAIN "\"\n");
}
