/* Finding formulas in a graph. A pattern is an expression, and lasts to the end of its block:
 *
 *     graph_match(y, P_MUL(P_ANY(&x), P_OP(OP_SIGMOID, P_SAME(&x))))
 *
 * Its parts are matched from left to right, and a commutative operator tries its operands both
 * ways round. A NULL part matches anything, even an absent input. Captures must be initialized;
 * values and scalars get back what they held when the alternative that set them fails. */
#ifndef INGOT_GRAPH_MATCH_H
#define INGOT_GRAPH_MATCH_H

#include "formats/graph/graph.h"

/* Transposes, reshapes, squeezes and unsqueezes in a row, the last first. */
typedef struct {
    const graph_node *nodes[6];
    size_t count;
} move_path;

typedef struct graph_pattern {
    enum { PATTERN_OP, PATTERN_EITHER, PATTERN_VALUE, PATTERN_SCALAR, PATTERN_SCALED } kind;
    const struct graph_pattern *parts[3];
    op_code code;
    bool is_sole;
    graph_value **capture;
    graph_value *const *same;
    double *scalar;
    double expected;
    bool (*test)(const graph_value *y);
    graph_value *(*step)(graph_value *y, void *context);
    void *context;
} graph_pattern;

#define P_NEW(sort, ...) (&(const graph_pattern){.kind = PATTERN_##sort, __VA_ARGS__})

/* The result of an operator, with patterns for up to three of its first inputs. */
#define P_OP(op, ...) P_NEW(OP, .code = (op), .parts = {__VA_ARGS__})
#define P_ADD(a, b) P_OP(OP_ADD, a, b)
#define P_SUB(a, b) P_OP(OP_SUBTRACT, a, b)
#define P_MUL(a, b) P_OP(OP_MULTIPLY, a, b)
#define P_DIV(a, b) P_OP(OP_DIVIDE, a, b)
#define P_EITHER(...) P_NEW(EITHER, .parts = {__VA_ARGS__}) /* of two or three */

/* These capture in *x: what matches p, any value, a constant. P_SAME is the value in *x by then. */
#define P_BIND(x, p) P_NEW(VALUE, .capture = graph_capture(x), .parts = {p})
#define P_ANY(x) P_BIND(x, NULL)
#define P_CONSTANT(x) P_IF(graph_is_constant, P_ANY(x))
#define P_SAME(x) P_NEW(VALUE, .same = (x))

/* A constant with one element, which adds no axes by broadcasting: captured, or that very number.
 * P_SCALED is p times or over such a scalar, and multiplies or divides *factor by it. */
#define P_SCALAR(number) P_NEW(SCALAR, .scalar = (number))
#define P_EQUALS(number) P_NEW(SCALAR, .expected = (number))
#define P_SCALED(factor, p) P_NEW(SCALED, .scalar = (factor), .parts = {p})

/* An operand that can be fused into its reader: it has no other, and is computed in the same branch
 * or loop. */
#define P_SOLE(p) P_NEW(VALUE, .is_sole = true, .parts = {p})

/* P_IF is a y that passes predicate(y) and matches p. P_VIA is a y for which function(y, data)
 * returns a value that matches p. P_MOVED is p after any moves, which go to *path. */
#define P_IF(predicate, p) P_NEW(VALUE, .test = (predicate), .parts = {p})
#define P_VIA(function, data, p) P_NEW(VALUE, .step = (function), .context = (data), .parts = {p})
#define P_MOVED(path, p) P_VIA(graph_before_moves, path, p)

/* False for a NULL value. It changes nothing in the graph. */
bool graph_match(graph_value *value, const graph_pattern *pattern);

/* Moves x as the path moved its source, at once if it is a constant. */
graph_value *graph_repeat_moves(model_graph *graph, const move_path *path, graph_value *x);

/* For the macros. The first returns x, and so shows static analyzers that *x may change. */
graph_value **graph_capture(graph_value **x);
bool graph_is_constant(const graph_value *y);
graph_value *graph_before_moves(graph_value *y, void *path);

#endif
