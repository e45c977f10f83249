/* Goes through the blocks of an ML Program's function. */
#include "formats/coreml/program/program.h"

#include <string.h>

#include "formats/coreml/program/uses.h"
#include "formats/graph/composites/quantized.h"
#include "formats/graph/match.h"
#include "formats/graph/rewrite.h"
#include "formats/source/inventory.h"

#define DECOMPRESSION_PREFIX "constexpr_"

/* The operator set "CoreML5" came with iOS 15. */
enum { FIRST_IOS = 15, FIRST_SET = 5 };

static pb_bytes function_of(const coreml_stage *stage)
{
    pb_bytes name = stage->function.size ? stage->function : pb_text("main");
    pb_bytes function = pb_lookup(stage->body, PROGRAM_FUNCTION, name);

    if (!function.size)
        (void)GRAPH_FAIL(stage->graph, INGOT_BAD_MODEL, "the program has no function \"%.*s\"",
                         PB_SHOW(name));
    return function;
}

static pb_bytes main_block(pb_bytes function)
{
    return pb_lookup(function, MIL_FUNCTION_BLOCK, pb_find(function, MIL_FUNCTION_OPSET).bytes);
}

static int ios_of(model_graph *graph, pb_bytes function)
{
    pb_bytes opset = pb_find(function, MIL_FUNCTION_OPSET).bytes;

    for (int set = FIRST_SET; set < 100; set++) {
        char name[16] = "";
        text_append(name, sizeof name, "CoreML%d", set);
        if (pb_is(opset, name))
            return set - FIRST_SET + FIRST_IOS;
    }
    (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "unknown operator set \"%.*s\"", PB_SHOW(opset));
    return FIRST_IOS;
}

static void note_if_missing(coreml_stage *stage, pb_bytes operation)
{
    pb_bytes type = pb_find(operation, OPERATION_TYPE).bytes;
    const mil_lowering *row = find_mil_lowering(type);
    pb_bytes class_name = pb_lookup(operation, OPERATION_ATTRIBUTE, pb_text("class_name"));
    char name[128] = "";

    if (pb_is(type, "custom_layer") && !stage->importer->options->allow_custom)
        text_append(name, sizeof name, "%.*s" CUSTOM_ADVICE, PB_SHOW(mil_string_of(class_name)));
    else if (!pb_is(type, "const") && !row)
        text_append(name, sizeof name, "%.*s", PB_SHOW(type));
    else
        return;
    missing_add(stage->graph, &stage->importer->missing, *name ? name : "one with no name");
}

void survey_program(coreml_stage *stage)
{
    /* What is left of a block, and of the operation in it that is in hand, in turn. */
    pb_bytes stack[2 * FLAT_MAX_NESTING + 2] = {main_block(function_of(stage))};

    for (size_t count = 1; count && stage->graph->status == INGOT_OK;) {
        bool is_block = count % 2;
        pb_field inner;

        if (!pb_next_of(&stack[count - 1], is_block ? BLOCK_OPERATION : OPERATION_BLOCK, &inner)) {
            count--;
        } else if (count == COUNT_OF(stack)) {
            (void)GRAPH_FAIL(stage->graph, INGOT_UNSUPPORTED, "nested over the limit of %d",
                             FLAT_MAX_NESTING);
        } else {
            if (is_block)
                note_if_missing(stage, inner.bytes);
            stack[count++] = inner.bytes;
        }
    }
}

static name_binding *bind_variable(program_scope *scope, pb_bytes declaration, graph_value *value)
{
    pb_bytes name = pb_find(declaration, VARIABLE_NAME).bytes;
    pb_bytes type = pb_find(declaration, VARIABLE_TYPE).bytes;
    ingot_type kept = mil_read_type(scope->graph, type).kept;
    name_binding *variable =
        names_bind(&scope->variables, name, kept ? graph_cast(scope->graph, value, kept) : value);

    variable->proto = type;
    return variable;
}

/* Users get it in its declared type, and not in the one that it is computed in. */
static void offer_variable(program_scope *scope, pb_bytes declaration, const char *kind)
{
    pb_bytes name = pb_find(declaration, VARIABLE_NAME).bytes;
    mil_type type = mil_read_type(scope->graph, pb_find(declaration, VARIABLE_TYPE).bytes);

    if (type.type && !type.is_list)
        offer_inner(scope->stage->importer, name, kind,
                    graph_cast(scope->graph, mil_variable(scope, name), type.type));
}

/* Compressed weights count as the parameters that they stand for. */
static graph_value *apply_lowering(mil_operation *op, const mil_lowering *row)
{
    uint64_t counted = op->graph->parameter_count;
    graph_value *y = row->lower(op);

    if (strncmp(row->type, DECOMPRESSION_PREFIX, strlen(DECOMPRESSION_PREFIX)) != 0)
        return y;
    op->graph->parameter_count = counted;
    return graph_count_parameters(op->graph, y);
}

static const char *const overflowing_types[] = {"add",         "cast",       "cumsum",
                                                "einsum",      "linear",     "matmul",
                                                "mul",         "pow",        "reduce_l1_norm",
                                                "reduce_prod", "reduce_sum", "reduce_sum_square",
                                                "square",      "sub",        NULL};

/* Whether an operation gives a tensor's sizes, or what follows from sizes and constants alone. */
static bool gives_sizes(const program_scope *scope, pb_bytes operation)
{
    bool reads_sizes = false;

    if (pb_is(pb_find(operation, OPERATION_TYPE).bytes, "shape"))
        return true;
    for (pb_field entry; pb_next_of(&operation, OPERATION_INPUT, &entry);) {
        pb_bytes rest = pb_find(entry.bytes, MAP_VALUE).bytes;
        for (pb_field binding; pb_next_of(&rest, ARGUMENT_BINDING, &binding);) {
            const name_binding *x =
                names_find(&scope->variables, pb_find(binding.bytes, BINDING_NAME).bytes);
            if (x && !x->is_size && !x->is_constant && !x->value->is_constant)
                return false;
            reads_sizes |= x && x->is_size;
        }
    }
    return reads_sizes;
}

/* Whether y is a loop's single number, as a cast hands it on or with 1 added. */
static bool counts_turns(const char *kind, graph_value *y)
{
    if (!graph_match(y, P_ADD(P_ANY(&y), P_EQUALS(1))) && strcmp(kind, "cast") != 0)
        return false;
    return graph_made_by(y, OP_LOOP) && graph_has_one_element(y);
}

/* An integer is kept as i64, so it must be made to wrap as its declared type does. Sizes and counts
 * of turns are spared, since the graph and its passes follow them in i64 alone. */
static void bind_result(mil_operation *op, const char *kind, pb_bytes declaration, graph_value *y,
                        bool is_size)
{
    mil_type type = mil_read_type(op->graph, pb_find(declaration, VARIABLE_TYPE).bytes);

    is_size = is_size || (type.kept == INGOT_I64 && counts_turns(kind, y));
    if (type.type == INGOT_F64)
        y = MIL_UNSUPPORTED(op, "its output is fp64, which no operation computes in");
    if (type.kept == INGOT_I64 && !is_size && mil_is_among(pb_text(kind), overflowing_types))
        y = graph_cast(op->graph, y, type.type);
    bind_variable(op->scope, declaration, y)->is_size = is_size;
    offer_variable(op->scope, declaration, kind);
}

static void bind_constant(program_scope *scope, pb_bytes operation)
{
    pb_bytes name = pb_find(pb_find(operation, OPERATION_OUTPUT).bytes, VARIABLE_NAME).bytes;
    name_binding *constant = names_bind(&scope->variables, name, NULL);

    constant->proto = pb_lookup(operation, OPERATION_ATTRIBUTE, pb_text("val"));
    constant->is_constant = true;
}

static void lower_operation(program_scope *scope, pb_bytes proto)
{
    model_graph *graph = scope->graph;
    pb_bytes name = mil_result_name(proto);
    const mil_lowering *row = find_mil_lowering(pb_find(proto, OPERATION_TYPE).bytes);
    mil_operation op = {graph,      scope,     proto,
                        scope->ios, row->code, .output_count = pb_count(proto, OPERATION_OUTPUT)};
    bool is_size = gives_sizes(scope, proto);
    pb_field output;

    graph->origin = graph_text(graph, name.data, name.size);
    op.outputs = graph_allocate(graph, op.output_count + 1, sizeof(graph_value *));
    if (!op.outputs)
        return;
    if (count_work(scope->stage->importer))
        op.outputs[0] = apply_lowering(&op, row);
    mil_refuse_unread(&op, row->type);
    for (size_t i = 0; graph->status == INGOT_OK && pb_next_of(&proto, OPERATION_OUTPUT, &output);
         i++) {
        graph_value *y =
            op.outputs[i] ? op.outputs[i] : MIL_INVALID(&op, "it has no output %zu", i);
        bind_result(&op, row->type, output.bytes, y, is_size);
    }
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "operation \"%.*s\" (%s): ", PB_SHOW(name), row->type);
}

static void lower_operations(program_scope *scope, pb_bytes block)
{
    for (pb_field each;
         scope->graph->status == INGOT_OK && pb_next_of(&block, BLOCK_OPERATION, &each);) {
        if (pb_is(pb_find(each.bytes, OPERATION_TYPE).bytes, "const"))
            bind_constant(scope, each.bytes);
        else
            lower_operation(scope, each.bytes);
    }
}

void mil_lower_block(mil_operation *op, size_t index, value_list inputs, graph_value **outputs,
                     size_t count)
{
    program_scope *scope = op->scope;
    pb_bytes block = pb_nth(op->proto, OPERATION_BLOCK, index);
    const name_binding *mark = scope->variables.latest;
    pb_bytes rest = block;
    pb_field field;

    op->blocks_asked = size_max(op->blocks_asked, index + 1);
    if (pb_count(block, BLOCK_INPUT) != inputs.count || pb_count(block, BLOCK_OUTPUT) != count)
        (void)MIL_INVALID(op, "its block %zu should take %zu values, and give %zu", index,
                          inputs.count, count);
    for (size_t i = 0; op->graph->status == INGOT_OK && pb_next_of(&rest, BLOCK_INPUT, &field); i++)
        bind_variable(scope, field.bytes, inputs.items[i]);
    find_masks(scope, block);
    lower_operations(scope, block);
    for (size_t i = 0; i < count; i++)
        outputs[i] = pb_next_of(&block, BLOCK_OUTPUT, &field) ? mil_variable(scope, field.bytes)
                                                              : &op->graph->broken;
    names_undo(&scope->variables, mark);
}

static void bind_arguments(program_scope *scope, pb_bytes function, feature_side side)
{
    coreml_stage *stage = scope->stage;
    name_table declarations = {.graph = scope->graph};
    coreml_feature feature;

    for (pb_field input; pb_next_of(&function, MIL_FUNCTION_INPUT, &input);)
        names_bind(&declarations, pb_find(input.bytes, VARIABLE_NAME).bytes, NULL)->proto =
            input.bytes;
    for (pb_bytes rest = stage->interface; next_feature(stage, side, &rest, &feature);) {
        const name_binding *declared = names_find(&declarations, feature.name);
        if (!declared)
            continue;

        mil_type type = mil_read_type(scope->graph, pb_find(declared->proto, VARIABLE_TYPE).bytes);
        scope->graph->origin = graph_text(scope->graph, feature.name.data, feature.name.size);
        bind_variable(scope, declared->proto,
                      fit_shape(scope->graph, feature_take(stage, &feature), &type.shape));
    }
}

static void give_results(program_scope *scope)
{
    coreml_stage *stage = scope->stage;
    coreml_feature feature;

    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_OUTPUT, &rest, &feature);)
        if (!scope->has_classes || !is_class_feature(stage, &feature))
            feature_give(stage, &feature, mil_variable(scope, feature.name));
    for (pb_bytes rest = stage->interface; next_feature(stage, SIDE_STATE, &rest, &feature);) {
        graph_value *latest = mil_variable(scope, feature.name);
        feature.name = next_state_name(scope->graph, feature.name);
        feature_give(stage, &feature, latest);
    }
}

void import_program(coreml_stage *stage)
{
    pb_bytes function = function_of(stage);
    program_scope scope = {.stage = stage,
                           .graph = stage->graph,
                           .variables = {.graph = stage->graph},
                           .integer_weights = {.graph = stage->graph},
                           .masks = {.graph = stage->graph},
                           .ios = ios_of(stage->graph, function)};

    bind_arguments(&scope, function, SIDE_INPUT);
    bind_arguments(&scope, function, SIDE_STATE);
    find_integer_weights(&scope, main_block(function));
    find_masks(&scope, main_block(function));
    lower_operations(&scope, main_block(function));
    give_results(&scope);
}
