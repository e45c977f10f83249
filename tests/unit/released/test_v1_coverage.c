/* That the fixtures of version 1 leave nothing of it out. Each range ends with what that version
 * had last, so an operator that is added later does not belong here. */
#include <glob.h>
#include <string.h>

#include "formats/flat/operator_list.h"
#include "formats/flat/reader.h"
#include "formats/flat/text/tokenizer_tables.h"
#include "tests/unit/support/test.h"

/* A kind of thing, and its first and last number; of flags, the first and last bit. */
#define KIND_LIST(X)                                                     \
    X(SECTION, FLAT_STRINGS, FLAT_WEIGHTS, false)                        \
    X(OPERATOR, OP_CUSTOM, OP_RMS_NORM, false)                           \
    X(CONSTANT_TYPE, INGOT_F32, INGOT_U2, false)                         \
    X(INPUT_TYPE, INGOT_F32, INGOT_U2, false)                            \
    X(OUTPUT_TYPE, INGOT_F32, INGOT_U2, false)                           \
    X(BYTE_LAYOUT, LAYOUT_ROWS, LAYOUT_PLAIN_PANELS, false)              \
    X(F32_LAYOUT, LAYOUT_ROWS, LAYOUT_PANELS, false)                     \
    X(F16_LAYOUT, LAYOUT_ROWS, LAYOUT_PANELS, false)                     \
    X(PORT_FLAG, INGOT_PORT_SEQUENCE, INGOT_PORT_CLASS, true)            \
    X(PAD_MODE, PAD_CONSTANT, PAD_WRAP, false)                           \
    X(CONV_PADDING, PADDING_EXPLICIT, PADDING_SAME_LOWER, false)         \
    X(DENSE_ACTIVATION, OP_CLIP, OP_HARD_SWISH, false)                   \
    X(RESIZE_FILTER, FILTER_NEAREST, FILTER_CUBIC, false)                \
    X(RESIZE_MAPPING, MAPPING_HALF_PIXEL, MAPPING_CROP, false)           \
    X(RESIZE_NEAREST, NEAREST_HALF_DOWN, NEAREST_UP_IF_SHRINKING, false) \
    X(SAMPLE_FILTER, FILTER_NEAREST, FILTER_CUBIC, false)                \
    X(SAMPLE_BORDER, BORDER_ZEROS, BORDER_MIRROR_EDGE, false)            \
    X(ROUNDING, ROUNDING_TO_EVEN, ROUNDING_AWAY_FROM_ZERO, false)        \
    X(GUARD, GUARD_NONE, GUARD_BLIND, false)                             \
    X(POOLING, POOL_NONE, POOL_LAST, false)                              \
    X(ROLE, ROLE_IDS, ROLE_POSITIONS, false)                             \
    X(EMBEDDER_FLAG, EMBEDDER_ADDS_SPECIAL, EMBEDDER_RUNS_ALONE, true)   \
    X(EMBEDDER_TABLE, EMBEDDER_TOKENIZER, EMBEDDER_LAYERS + 5, false)    \
    X(TOKENIZER_TABLE, TOKENIZER_NORMALIZERS, TOKENIZER_CLOSING, false)  \
    X(CUTTER, CUTTER_WORDPIECE, CUTTER_BPE, false)                       \
    X(CUTTER_FLAG, PAIRS_FUSE_UNKNOWN, PAIRS_TRY_WHOLE_WORD, true)       \
    X(NORMALIZER, NORMALIZE_MAP, NORMALIZE_PREPEND, false)               \
    X(SPLITTER, SPLIT_CLASSES, SPLIT_SPELL_BYTES, false)                 \
    X(STEP_FLAG, STEP_OR_MORE, STEP_MARKS_OTHERS, true)                  \
    X(ADDED_TOKEN_FLAG, ADDED_STRIPS_LEFT, ADDED_SINGLE_WORD, true)

#define KIND_ENUMERATOR(name, first, last, is_flag) KIND_##name,
typedef enum { KIND_LIST(KIND_ENUMERATOR) KIND_COUNT } kind;

#define KIND_ROW(name, first, last, is_flag) {#name, first, last, is_flag},
static const struct {
    const char *name;
    uint32_t first;
    uint32_t last;
    bool is_flag;
} kinds[] = {KIND_LIST(KIND_ROW)};

enum { MOST_NUMBERS = 256 };

static bool seen[KIND_COUNT][MOST_NUMBERS];

static void see(kind which, uint32_t number)
{
    for (uint32_t i = 0; i < MOST_NUMBERS; i++)
        seen[which][i] |= kinds[which].is_flag ? (number & i) == i : number == i;
}

static void see_node(const flat_model *model, const flat_node *node)
{
    any_attributes attributes;

    memset(&attributes, 0, sizeof attributes);
    memcpy(&attributes, model->attributes + node->attribute_offset, node->attribute_bytes);
    see(KIND_OPERATOR, node->code);
    if (node->code == OP_PAD)
        see(KIND_PAD_MODE, attributes.of_pad.mode);
    if (node->code == OP_CONV)
        see(KIND_CONV_PADDING, attributes.of_conv.window.padding);
    if (node->code == OP_DENSE)
        see(KIND_DENSE_ACTIVATION, attributes.of_dense.activation);
    if (node->code == OP_QUANTIZE)
        see(KIND_ROUNDING, attributes.of_quantize.rounding);
    if (node->code == OP_ATTENTION)
        see(KIND_GUARD, attributes.of_attention.guard);
    if (node->code == OP_RESIZE) {
        see(KIND_RESIZE_FILTER, attributes.of_resize.filter);
        see(KIND_RESIZE_MAPPING, attributes.of_resize.mapping);
        see(KIND_RESIZE_NEAREST, attributes.of_resize.nearest);
    }
    if (node->code == OP_SAMPLE) {
        see(KIND_SAMPLE_FILTER, attributes.of_sample.filter);
        see(KIND_SAMPLE_BORDER, attributes.of_sample.border);
    }
}

static void see_constant(const flat_constant *constant)
{
    see(KIND_CONSTANT_TYPE, constant->type);
    if (constant->type == INGOT_I8)
        see(KIND_BYTE_LAYOUT, constant->layout);
    if (constant->type == INGOT_F32)
        see(KIND_F32_LAYOUT, constant->layout);
    if (constant->type == INGOT_F16)
        see(KIND_F16_LAYOUT, constant->layout);
}

static void see_ports(kind types, const flat_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        see(types, ports[i].type);
        see(KIND_PORT_FLAG, ports[i].flags);
    }
}

static void see_steps(kind which, const flat_tokenizer *tokenizer, int table)
{
    const flat_text_step *step;

    for (size_t i = 0; (step = table_element(tokenizer, table, i, sizeof *step)); i++) {
        see(which, step->kind);
        see(KIND_STEP_FLAG, step->flags);
    }
}

static void see_tokenizer(const flat_tokenizer *tokenizer)
{
    const flat_added_token *added;

    see(KIND_CUTTER, tokenizer->cutter);
    see(KIND_CUTTER_FLAG, tokenizer->flags);
    see_steps(KIND_NORMALIZER, tokenizer, TOKENIZER_NORMALIZERS);
    see_steps(KIND_SPLITTER, tokenizer, TOKENIZER_SPLITTERS);
    for (size_t i = 0; (added = table_element(tokenizer, TOKENIZER_ADDED, i, sizeof *added)); i++)
        see(KIND_ADDED_TOKEN_FLAG, added->flags);
    for (uint32_t i = 0; i < TOKENIZER_TABLE_COUNT; i++)
        if (tokenizer->tables[i].bytes)
            see(KIND_TOKENIZER_TABLE, i);
}

static void see_embedder(const flat_model *model)
{
    const flat_embedder *embedder = model->embedder;
    size_t tokenizer = embedder->tables[EMBEDDER_TOKENIZER] - model->counts[FLAT_INPUTS];

    see(KIND_EMBEDDER_FLAG, embedder->flags);
    see(KIND_POOLING, embedder->pooling[0]);
    for (size_t i = 1; i < COUNT_OF(embedder->pooling) && embedder->pooling[i]; i++)
        see(KIND_POOLING, embedder->pooling[i]);
    for (uint32_t i = 0; i < ROLE_COUNT; i++)
        if (embedder->inputs[i] != FLAT_ABSENT)
            see(KIND_ROLE, i);
    for (uint32_t i = 0; i < EMBEDDER_TABLE_COUNT; i++)
        if (embedder->tables[i] != FLAT_ABSENT)
            see(KIND_EMBEDDER_TABLE, i);
    see_tokenizer((const void *)(model->weights + model->constants[tokenizer].offset));
}

static void see_model(const char *path)
{
    byte_string file = test_read_file(path);
    flat_model model;
    ingot_error error;

    ASSERT_OK(flat_open(file.data, file.size, &model, &error), error);
    for (uint32_t i = 0; i < FLAT_SECTION_COUNT; i++)
        if (model.counts[i])
            see(KIND_SECTION, i);
    see_ports(KIND_INPUT_TYPE, model.inputs, model.counts[FLAT_INPUTS]);
    see_ports(KIND_OUTPUT_TYPE, model.outputs, model.counts[FLAT_OUTPUTS]);
    for (size_t i = 0; i < model.counts[FLAT_CONSTANTS]; i++)
        see_constant(&model.constants[i]);
    for (size_t i = 0; i < model.counts[FLAT_NODES]; i++)
        see_node(&model, &model.nodes[i]);
    if (model.counts[FLAT_EMBEDDER])
        see_embedder(&model);
}

TEST(every_operator_layout_mode_and_tokenizer_step_is_in_some_fixture)
{
    char missing[2000] = "";
    glob_t models;

    ck_assert_int_eq(glob("tests/released/v1/models/*.ingot", 0, NULL, &models), 0);
    for (size_t i = 0; i < models.gl_pathc; i++)
        see_model(models.gl_pathv[i]);
    globfree(&models);
    for (size_t i = 0; i < KIND_COUNT; i++)
        for (uint32_t n = kinds[i].first; n <= kinds[i].last; n += kinds[i].is_flag ? n : 1)
            if (!seen[i][n])
                text_append(missing, sizeof missing, " %s %u;", kinds[i].name, (unsigned)n);
    ck_assert_msg(!*missing, "no fixture has:%s", missing);
}
