/* Matrix multiplications, by NumPy's rules and in Einstein's notation. */
#include <math.h>
#include <string.h>

#include "formats/graph/composites/layers.h"
#include "formats/graph/expressions.h"

graph_value *graph_matmul(model_graph *graph, graph_value *a, bool transpose_a, graph_value *b,
                          bool transpose_b)
{
    int rank = a->shape.rank;

    if (transpose_a && rank > 1)
        a = graph_move_axis(graph, a, rank, rank - 2, rank - 1);
    return GRAPH_ADD(graph, OP_MATMUL, &(matmul_attributes){transpose_b && b->shape.rank > 1}, a,
                     b);
}

graph_value *graph_linear(model_graph *graph, graph_value *x, graph_value *weights,
                          graph_value *bias)
{
    graph_value *y = graph_matmul(graph, x, false, weights, true);

    return bias ? graph_binary(graph, OP_ADD, y, bias) : y;
}

/* ---- Einsum ---------------------------------------------------------------------------------- */

/* Each axis has a label: a letter, or under an ellipsis its distance from the ellipsis's end. */

enum {
    LABEL_COUNT = 'z' + 1,
    MOST_COMPARED = 64, /* terms, among which the next two to multiply are chosen */
    GUESSED_SIZE = 256, /* of an axis that is free */
    ELEMENT_PRICE = 32, /* of storing one, in multiplications */
};

typedef struct {
    int count;
    uint8_t items[LABEL_COUNT];
} axis_labels;

typedef struct {
    graph_value *value;
    axis_labels labels;
} einsum_term;

static int label_place(const axis_labels *list, uint8_t label)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == label)
            return i;
    return -1;
}

static axis_labels labels_joined(axis_labels list, axis_labels more)
{
    for (int i = 0; i < more.count; i++)
        if (label_place(&list, more.items[i]) < 0)
            list.items[list.count++] = more.items[i];
    return list;
}

/* Those of `list` that are among `others`, or those that are not. */
static axis_labels labels_chosen(axis_labels list, axis_labels others, bool among)
{
    axis_labels chosen = {0};

    for (int i = 0; i < list.count; i++)
        if ((label_place(&others, list.items[i]) >= 0) == among)
            chosen.items[chosen.count++] = list.items[i];
    return chosen;
}

static bool is_label_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Reads as far as it can. An ellipsis stands for `hidden` axes. */
static axis_labels read_labels(const char **text, int hidden)
{
    axis_labels list = {0};
    bool has_ellipsis = false;

    while (list.count <= INGOT_MAX_RANK) {
        *text += strspn(*text, " ");
        if (is_label_letter(**text)) {
            list.items[list.count++] = (uint8_t) * *text;
            *text += 1;
        } else if (!has_ellipsis && strncmp(*text, "...", 3) == 0) {
            for (int distance = hidden; distance > 0; distance--)
                list.items[list.count++] = (uint8_t)distance;
            has_ellipsis = true;
            *text += 3;
        } else {
            break;
        }
    }
    return list;
}

/* Labels the operands, and counts each label's `uses`. False if the equation does not fit. */
static bool read_equation(const char *text, einsum_term *terms, size_t count, size_t *uses,
                          axis_labels *result)
{
    int most_hidden = 0;

    for (size_t i = 0; i < count; i++) {
        if (i && *text++ != ',')
            return false;

        const char *ahead = text;
        int hidden = terms[i].value->shape.rank - read_labels(&ahead, 0).count;
        terms[i].labels = read_labels(&text, hidden);
        if (terms[i].labels.count != terms[i].value->shape.rank)
            return false;
        most_hidden = hidden > most_hidden ? hidden : most_hidden;
        for (int axis = 0; axis < terms[i].labels.count; axis++)
            uses[terms[i].labels.items[axis]]++;
    }

    bool is_explicit = strncmp(text, "->", 2) == 0;
    const char *rest = is_explicit ? text + 2 : "...";
    *result = read_labels(&rest, most_hidden);
    for (int letter = 'A'; letter < LABEL_COUNT && !is_explicit; letter++)
        if (uses[letter] == 1)
            result->items[result->count++] = (uint8_t)letter;
    for (int i = 0; i < result->count; i++)
        if (!uses[result->items[i]] || label_place(result, result->items[i]) != i)
            return false;
    return !*(is_explicit ? rest : text);
}

/* Orders a term's axes as in `order`, with axes of size 1 for the labels that it lacks. */
static graph_value *einsum_arrange(model_graph *graph, einsum_term term, axis_labels order)
{
    transpose_attributes moves = {0};
    int64_t added[INGOT_MAX_RANK] = {0};
    size_t added_count = 0;

    if (order.count > INGOT_MAX_RANK)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a product is over the limit of rank %d",
                          INGOT_MAX_RANK);
    for (int i = 0; i < order.count; i++) {
        int place = label_place(&term.labels, order.items[i]);
        if (place < 0)
            added[added_count++] = i;
        else
            moves.order[moves.rank++] = (uint8_t)place;
    }

    graph_value *x = graph_transpose(graph, term.value, moves);
    return added_count
               ? graph_binary(graph, OP_UNSQUEEZE, x, graph_integers(graph, added, added_count))
               : x;
}

/* Replaces two axes by their diagonal, which comes last. */
static einsum_term einsum_diagonal(model_graph *graph, einsum_term term, int first, int second)
{
    int rank = term.labels.count;
    graph_value *x = graph_move_axis(graph, term.value, rank, second, rank - 1);
    einsum_term result = {0};

    x = graph_move_axis(graph, x, rank, first, rank - 1);

    graph_value *side = graph_sizes(graph, x, rank - 1, rank);
    graph_value *area = graph_binary(graph, OP_MULTIPLY, side, side);
    x = graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, rank - 2), area));
    result.value = GRAPH_ADD(graph, OP_SLICE, NULL, x, GRAPH_INTEGERS(graph, 0), area,
                             GRAPH_INTEGERS(graph, -1), graph_with_number(graph, OP_ADD, side, 1));
    for (int axis = 0; axis < rank; axis++)
        if (axis != first && axis != second)
            result.labels.items[result.labels.count++] = term.labels.items[axis];
    result.labels.items[result.labels.count++] = term.labels.items[first];
    return result;
}

static einsum_term without_repeats(model_graph *graph, einsum_term term)
{
    for (int axis = 0; axis < term.labels.count; axis++) {
        int first = label_place(&term.labels, term.labels.items[axis]);
        if (first != axis) {
            term = einsum_diagonal(graph, term, first, axis);
            axis = 0;
        }
    }
    return term;
}

/* Sums over the labels that are not to be kept. */
static einsum_term einsum_keep(model_graph *graph, einsum_term term, axis_labels kept)
{
    int64_t axes[LABEL_COUNT] = {0};
    size_t count = 0;

    for (int axis = 0; axis < term.labels.count; axis++)
        if (label_place(&kept, term.labels.items[axis]) < 0)
            axes[count++] = axis;
    if (count)
        term.value = graph_reduce(graph, OP_REDUCE_SUM, term.value,
                                  graph_integers(graph, axes, count), false);
    term.labels = labels_chosen(term.labels, kept, true);
    return term;
}

/* Broadcasts the last `count` axes of x against those of `other`, where they may need it. */
static graph_value *einsum_stretch(model_graph *graph, graph_value *x, graph_value *other,
                                   int count)
{
    for (int back = 1; back <= count && graph->status == INGOT_OK; back++) {
        int64_t own = x->shape.dims[x->shape.rank - back];
        int64_t theirs = other->shape.dims[other->shape.rank - back];
        if (own != theirs && theirs != 1 && (own <= 1 || theirs >= 0))
            return graph_binary(graph, OP_EXPAND, x, graph_sizes(graph, other, -count, INT64_MAX));
    }
    return x;
}

/* Merges `rows` axes after the batch into one, and the `columns` after those into another. */
static graph_value *einsum_matrices(model_graph *graph, graph_value *x, int batch, int rows,
                                    int columns)
{
    if (rows == 1 && columns == 1)
        return x;

    graph_value *leading = graph_sizes(graph, x, 0, batch);
    graph_value *height = graph_size_product(graph, x, batch, batch + rows);
    graph_value *width = graph_size_product(graph, x, batch + rows, INT64_MAX);
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, leading, height, width));
}

static einsum_term einsum_product(model_graph *graph, einsum_term a, einsum_term b,
                                  axis_labels kept)
{
    a = einsum_keep(graph, a, labels_joined(kept, b.labels));
    b = einsum_keep(graph, b, labels_joined(kept, a.labels));

    axis_labels batch = labels_chosen(labels_chosen(a.labels, b.labels, true), kept, true);
    axis_labels summed = labels_chosen(a.labels, kept, false);
    axis_labels rows = labels_chosen(a.labels, b.labels, false);
    axis_labels columns = labels_chosen(b.labels, a.labels, false);
    if (!summed.count || (!rows.count && !columns.count)) {
        axis_labels all = labels_joined(a.labels, b.labels);
        graph_value *left = einsum_arrange(graph, a, all);
        graph_value *y = graph_binary(graph, OP_MULTIPLY, left, einsum_arrange(graph, b, all));
        return einsum_keep(graph, (einsum_term){y, all}, kept);
    }

    graph_value *left = einsum_arrange(graph, a, labels_joined(labels_joined(batch, rows), summed));
    graph_value *right =
        einsum_arrange(graph, b, labels_joined(labels_joined(batch, columns), summed));
    left = einsum_stretch(graph, left, right, summed.count);
    right = einsum_stretch(graph, right, left, summed.count);

    graph_value *row_sizes = graph_sizes(graph, left, batch.count, batch.count + rows.count);
    graph_value *column_sizes = graph_sizes(graph, right, batch.count, batch.count + columns.count);
    left = einsum_matrices(graph, left, batch.count, rows.count, summed.count);
    right = einsum_matrices(graph, right, batch.count, columns.count, summed.count);

    graph_value *y = GRAPH_ADD(graph, OP_MATMUL, &(matmul_attributes){true}, left, right);
    if (rows.count != 1 || columns.count != 1)
        y = graph_reshape(
            graph, y,
            GRAPH_CONCAT(graph, 0, graph_sizes(graph, y, 0, batch.count), row_sizes, column_sizes));
    return (einsum_term){y, labels_joined(labels_joined(batch, rows), columns)};
}

/* The terms that are yet to be multiplied. */
typedef struct {
    einsum_term *terms;
    size_t count;
    axis_labels result;
    size_t uses[LABEL_COUNT];  /* by the terms */
    double sizes[LABEL_COUNT]; /* or a guess */
} einsum_plan;

static void count_uses(einsum_plan *plan, const axis_labels *labels, bool adds)
{
    for (int axis = 0; axis < labels->count; axis++)
        plan->uses[labels->items[axis]] += adds ? 1 : SIZE_MAX;
}

/* The labels that the result has, or a term that is counted. */
static axis_labels labels_needed(const einsum_plan *plan)
{
    axis_labels needed = plan->result;

    for (int label = 0; label < LABEL_COUNT; label++)
        if (plan->uses[label] && label_place(&plan->result, (uint8_t)label) < 0)
            needed.items[needed.count++] = (uint8_t)label;
    return needed;
}

/* Takes a term's diagonals, and sums over the labels that it alone has. */
static void simplify_term(model_graph *graph, einsum_plan *plan, einsum_term *term)
{
    for (int axis = 0; axis < term->labels.count; axis++) {
        int64_t dim = term->value->shape.dims[axis];
        double *size = &plan->sizes[term->labels.items[axis]];
        *size = fmax(*size, dim < 0 ? GUESSED_SIZE : (double)dim);
    }
    count_uses(plan, &term->labels, false);
    *term = einsum_keep(graph, without_repeats(graph, *term), labels_needed(plan));
    count_uses(plan, &term->labels, true);
}

/* Its multiplications, and a price for each element of the product. */
static double pair_cost(const einsum_plan *plan, const axis_labels *a, const axis_labels *b)
{
    axis_labels all = labels_joined(*a, *b);
    double multiplications = 1;
    double elements = 1;

    for (int i = 0; i < all.count; i++) {
        uint8_t label = all.items[i];
        size_t own = (size_t)(label_place(a, label) >= 0) + (label_place(b, label) >= 0);
        multiplications *= plan->sizes[label];
        if (plan->uses[label] > own || label_place(&plan->result, label) >= 0)
            elements *= plan->sizes[label];
    }
    return multiplications + ELEMENT_PRICE * elements;
}

/* Replaces the two terms that cost least by their product. */
static void multiply_cheapest(model_graph *graph, einsum_plan *plan)
{
    einsum_term *terms = plan->terms;
    size_t first = 0;
    size_t second = 1;
    double least = INFINITY;

    for (size_t j = 1; j < size_min(plan->count, MOST_COMPARED); j++) {
        for (size_t i = 0; i < j; i++) {
            double cost = pair_cost(plan, &terms[i].labels, &terms[j].labels);
            if (cost < least) {
                least = cost;
                first = i;
                second = j;
            }
        }
    }
    count_uses(plan, &terms[first].labels, false);
    count_uses(plan, &terms[second].labels, false);
    terms[first] = einsum_product(graph, terms[first], terms[second], labels_needed(plan));
    count_uses(plan, &terms[first].labels, true);
    memmove(terms + 1, terms, second * sizeof *terms);
    plan->terms++;
    plan->count--;
}

graph_value *graph_einsum(model_graph *graph, const char *equation, value_list operands)
{
    einsum_term *terms = graph_allocate(graph, operands.count, sizeof *terms);
    einsum_plan plan = {.terms = terms, .count = operands.count};

    for (size_t i = 0; terms && i < operands.count; i++)
        terms[i].value = operands.items[i];
    if (!terms || !operands.count ||
        !read_equation(equation, terms, operands.count, plan.uses, &plan.result))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                          "the equation \"%s\" is malformed, or does not fit the inputs", equation);
    for (size_t i = 0; i < operands.count; i++)
        simplify_term(graph, &plan, &terms[i]);
    while (plan.count > 1 && graph->status == INGOT_OK)
        multiply_cheapest(graph, &plan);
    return einsum_arrange(graph, plan.terms[0], plan.result);
}
