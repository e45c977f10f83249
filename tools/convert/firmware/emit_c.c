#include "tools/convert/firmware/emit_c.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/convert/paths.h"

enum { LONGEST_NAME = 64, LINE_BYTES = 512, BYTES_PER_LINE = 24 };

/* Errors are sticky, as in a graph. */
typedef struct {
    const conversion *work;
    const char *file_name;        /* of the prefix */
    char lower[LONGEST_NAME + 1]; /* that, as an identifier */
    char upper[LONGEST_NAME + 1];
    output_file *file;
    size_t column;
    ingot_status status;
} c_writer;

static void emit_text(c_writer *out, const char *text)
{
    if (out->status == INGOT_OK)
        out->status = output_write(out->file, text, strlen(text));
}

/* Writes with a format as in report.h, and ends the line. */
#define EMIT_LINE(out, ...)                          \
    do {                                             \
        char line[LINE_BYTES] = "";                  \
        text_append(line, sizeof line, __VA_ARGS__); \
        emit_text(out, line);                        \
        emit_text(out, "\n");                        \
    } while (0)

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* ---- The array ------------------------------------------------------------------------------- */

static ingot_status emit_bytes(void *context, const void *data, size_t bytes)
{
    c_writer *out = context;

    for (size_t i = 0; i < bytes && out->status == INGOT_OK; i++) {
        char number[8] = "";
        bool ends_line = ++out->column % BYTES_PER_LINE == 0;
        text_append(number, sizeof number, "%d,", ((const uint8_t *)data)[i]);
        emit_text(out, number);
        emit_text(out, ends_line ? "\n" : "");
    }
    return out->status;
}

static void emit_array(c_writer *out)
{
    EMIT_LINE(out, "#include \"%s.h\"", out->file_name);
    emit_text(out, "\n");
    EMIT_LINE(out, "INGOT_ALIGNED const unsigned char %s_model[%s_MODEL_BYTES] = {", out->lower,
              out->upper);
    flat_write(&out->work->image, emit_bytes, out);
    emit_text(out, "\n};\n");
}

/* ---- The header ------------------------------------------------------------------------------ */

#define TYPE_CONSTANT(constant, number, name, bits) [constant] = #constant,
static const char *const type_constants[] = {INGOT_TYPE_LIST(TYPE_CONSTANT)};

/* Whatever a model calls its ports, nothing in the literal can end it or form a trigraph. */
static void emit_literal(c_writer *out, const char *text)
{
    emit_text(out, "\"");
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        char plain[] = {*text, '\0'};
        char octal[] = {'\\', (char)('0' + c / 64), (char)('0' + c / 8 % 8), (char)('0' + c % 8),
                        '\0'};
        emit_text(out, c < ' ' || c > '~' || strchr("\"\\?", c) ? octal : plain);
    }
    emit_text(out, "\"\n");
}

static void emit_scale(c_writer *out, const char *macro, const graph_port *port)
{
    char scale[32];

    if (!isfinite(port->scale) || port->scale == 0)
        return;
    (void)snprintf(scale, sizeof scale, "%.8e", (double)port->scale);
    if (strchr(scale, ',')) /* an app may have set a locale */
        *strchr(scale, ',') = '.';
    EMIT_LINE(out, "#define %s_SCALE %sf", macro, scale);
    EMIT_LINE(out, "#define %s_ZERO_POINT (%d)", macro, (int)port->zero_point);
}

/* False for a shape that only a run can tell. */
static bool emit_shape(c_writer *out, const char *macro, ingot_type type, const tensor_shape *shape)
{
    char sizes[LINE_BYTES / 2] = "";
    size_t count = 0;

    if (!shape_count(shape, &count))
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        text_append(sizes, sizeof sizes, "%s%lld", axis ? ", " : "", (long long)shape->dims[axis]);
    EMIT_LINE(out, "#define %s_RANK %d", macro, shape->rank);
    EMIT_LINE(out, "#define %s_SHAPE {%s}", macro, shape->rank ? sizes : "0");
    EMIT_LINE(out, "#define %s_COUNT %zu", macro, count);
    EMIT_LINE(out, "#define %s_BYTES %zu", macro, type_bytes(type, count));
    return true;
}

static void emit_port(c_writer *out, const graph_port *port, bool is_input, size_t index)
{
    char macro[2 * LONGEST_NAME] = "";
    bool is_declared = shape_is_known(&port->shape) || port->flags & PORT_CONTAINER;

    text_append(macro, sizeof macro, "%s_%s%zu", out->upper, is_input ? "INPUT" : "OUTPUT", index);
    emit_text(out, "\n#define ");
    emit_text(out, macro);
    emit_text(out, "_NAME ");
    emit_literal(out, port->name);
    EMIT_LINE(out, "#define %s_TYPE %s", macro, type_constants[port->type]);

    bool has_shape =
        emit_shape(out, macro, port->type, is_declared ? &port->shape : &port->value->shape);
    emit_scale(out, macro, port);
    if (!is_input || !has_shape)
        return;
    EMIT_LINE(out, "#define %s_TENSOR(data) {%s_NAME, %s_TYPE, %s_RANK, %s_SHAPE, \\", macro, macro,
              macro, macro, macro);
    EMIT_LINE(out, "    (data), %s_BYTES, NULL, 0, 0, {0}}", macro);
}

/* A state and the output that feeds it are the session's business. */
static bool feeds_state(const model_graph *graph, size_t output)
{
    for (const graph_port *port = graph->inputs; port; port = port->next)
        if (port->flags & INGOT_PORT_STATE && port->source == output)
            return true;
    return false;
}

static void emit_ports(c_writer *out)
{
    const model_graph *graph = &out->work->graph;
    size_t index = 0;

    emit_text(out, "\n/* The inputs and outputs, by position. A _TENSOR initializes an "
                   "ingot_tensor. An integer q\n"
                   " * with a scale stands for (q - _ZERO_POINT) * _SCALE. */\n");
    for (const graph_port *port = graph->inputs; port; port = port->next, index++)
        if (!(port->flags & INGOT_PORT_STATE))
            emit_port(out, port, true, index);
    index = 0;
    for (const graph_port *port = graph->outputs; port; port = port->next, index++)
        if (!index || !feeds_state(graph, index))
            emit_port(out, port, false, index);
}

static void emit_memory(c_writer *out)
{
    const target_costs *costs = &out->work->costs;
    const session_needs *needs = &costs->needs;

    if (costs->obstacle) {
        EMIT_LINE(out, "/* The arena's size is %s. */", costs->obstacle);
        return;
    }
    emit_text(out, "/* An INGOT_ALIGNED buffer of this size holds the arena, the model, one "
                   "session and the outputs.\n"
                   " * A session that is lent a workspace needs that much less. */\n");
    if (needs->nodes)
        emit_text(out, "/* It is for inputs of zeros: exact, unless values change the loops, "
                       "branches or shapes. */\n");
    EMIT_LINE(out, "#define %s_ARENA_BYTES \\", out->upper);
    emit_text(out,
              "    (INGOT_EMPTY_BYTES(sizeof(void *)) + INGOT_MODEL_BYTES(sizeof(void *)) + \\\n");
    EMIT_LINE(
        out,
        "     INGOT_SESSION_BYTES(sizeof(void *), %zu, %zu, %zu, %zu) + %zu + %s_WORKSPACE_BYTES)",
        (size_t)needs->inputs, (size_t)needs->operands, (size_t)needs->tensors,
        (size_t)needs->nodes, (size_t)costs->kept_bytes, out->upper);
    EMIT_LINE(out, "#define %s_WORKSPACE_BYTES %zu", out->upper, (size_t)needs->workspace_bytes);
    EMIT_LINE(out, "#define %s_MULTIPLY_ADDS %llu", out->upper,
              (unsigned long long)costs->multiply_adds);
}

static void emit_header(c_writer *out)
{
    EMIT_LINE(out, "#ifndef %s_MODEL_H", out->upper);
    EMIT_LINE(out, "#define %s_MODEL_H", out->upper);
    emit_text(out, "\n#include \"ingot.h\"\n\n");
    EMIT_LINE(out, "#define %s_MODEL_BYTES %llu", out->upper,
              (unsigned long long)out->work->image.head->file_bytes);
    emit_text(out, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    EMIT_LINE(out, "extern const unsigned char %s_model[%s_MODEL_BYTES];", out->lower, out->upper);
    emit_text(out, "#ifdef __cplusplus\n}\n#endif\n\n");
    emit_memory(out);
    emit_ports(out);
    emit_text(out, "\n#endif\n");
}

/* ---- The configuration ----------------------------------------------------------------------- */

#define OPERATOR_CONSTANT(number, constant, name, fewest, most, outputs, family, attributes) \
    [constant] = #constant,
static const char *const operator_constants[] = {OPERATOR_LIST(OPERATOR_CONSTANT)};

typedef struct {
    bool operators[OP_COUNT];
    bool types[INGOT_TYPE_COUNT];
} used_parts;

/* An operator that a node applies besides its own, or OP_NONE. */
static uint32_t applied_operator(const graph_node *node)
{
    if (node->code == OP_SCATTER_ELEMENTS || node->code == OP_SCATTER_SLICES)
        return node->attributes.of_scatter_elements.combine;
    if (node->code == OP_CONV || node->code == OP_WINOGRAD_CONV || node->code == OP_DEPTHWISE_CONV)
        return node->attributes.of_conv.epilogue.activation;
    if (node->code == OP_DYNAMIC_DENSE)
        return node->attributes.of_dynamic_dense.activation;
    return node->code == OP_DENSE ? node->attributes.of_dense.activation : OP_NONE;
}

static void note_parts(const graph_node *node, used_parts *used)
{
    used->operators[node->code] = used->operators[applied_operator(node)] = true;
    for (size_t i = 0; i < node->input_count; i++)
        used->types[node->inputs[i] ? node->inputs[i]->type : INGOT_NO_TYPE] = true;
    for (size_t i = 0; i < node->output_count; i++)
        used->types[node->outputs[i].type] = true;
}

static void emit_configuration(c_writer *out)
{
    const model_graph *graph = &out->work->graph;
    used_parts used = {{false}, {false}};
    bool has_state = false;

    for (const graph_node *node = graph->ends.next; node != &graph->ends; node = node->next)
        note_parts(node, &used);
    for (const graph_port *port = graph->inputs; port; port = port->next)
        has_state = has_state || port->flags & INGOT_PORT_STATE;
    emit_text(out, "/* What the model needs of Ingot. Name this file as INGOT_CONFIG_FILE when "
                   "compiling ingot.c; for\n"
                   " * several models, name a file that includes each one's. */\n"
                   "#define INGOT_SELECTIVE 1\n");
    emit_text(out, out->work->image.plan->place_count ? "" : "#define INGOT_PLANNER_USED 1\n");
    emit_text(out, has_state ? "#define INGOT_STATE_USED 1\n" : "");
    emit_text(out, graph->embedder ? "#define INGOT_TEXT_USED 1\n" : "");
    for (size_t type = INGOT_NO_TYPE + 1; type < INGOT_TYPE_COUNT; type++)
        if (used.types[type])
            EMIT_LINE(out, "#define %s_USED 1", type_constants[type]);
    for (size_t code = OP_NONE + 1; code < OP_COUNT; code++)
        if (used.operators[code])
            EMIT_LINE(out, "#define INGOT_%s_USED 1", operator_constants[code]);
}

/* ---- The files ------------------------------------------------------------------------------- */

static const struct {
    const char *suffix;
    void (*emit)(c_writer *out);
} parts[] = {{".c", emit_array}, {".h", emit_header}, {"_config.h", emit_configuration}};

static ingot_status choose_names(c_writer *out, ingot_error *error)
{
    const char *name = out->file_name;
    bool is_usable = is_letter(*name) && strlen(name) <= LONGEST_NAME;

    for (size_t i = 0; is_usable && name[i]; i++) {
        bool is_kept = is_letter(name[i]) || is_digit(name[i]);
        is_usable = is_kept || strchr("_-.", name[i]);
        out->lower[i] = (char)(is_kept ? name[i] : '_');
        out->upper[i] = (char)(is_letter(name[i]) ? name[i] & ~0x20 : out->lower[i]);
    }
    if (!is_usable)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "\"%s\" cannot name a model in C: start with a letter, and use at most %d "
                    "letters, digits and \"_-.\"",
                    name, LONGEST_NAME);
    if (strcmp(out->upper, "INGOT") == 0)
        return FAIL(error, INGOT_BAD_ARGUMENT,
                    "a model named \"%s\" would clash with ingot.c and ingot.h", name);
    return INGOT_OK;
}

static ingot_status open_part(const conversion *work, const char *prefix, const char *suffix,
                              output_file *file)
{
    size_t length = strlen(prefix);
    char *path = arena_allocate(work->source->call, length + strlen(suffix) + 1, 1);

    if (!path)
        return INGOT_NO_MEMORY;
    memcpy(path, prefix, length + 1);
    memcpy(path + length, suffix, strlen(suffix) + 1);
    return pipeline_open_output(work, path, file);
}

/* All three are opened before any is published, and the largest goes first. */
ingot_status emit_c(const conversion *work, const char *prefix)
{
    c_writer out = {.work = work, .file_name = path_name(prefix)};
    output_file files[COUNT_OF(parts)];
    size_t opened = 0;

    TRY(choose_names(&out, work->source->call->error));
    while (opened < COUNT_OF(parts) && out.status == INGOT_OK) {
        out.file = &files[opened];
        out.status = open_part(work, prefix, parts[opened].suffix, out.file);
        if (out.status != INGOT_OK)
            break;
        emit_text(&out, "/* Written by `ingot convert`. Do not edit. */\n");
        parts[opened++].emit(&out);
    }
    for (size_t i = 0; i < opened; i++)
        out.status = output_close(&files[i], out.status);
    return out.status;
}
