/* The markers of control flow only stop the planner; runtime/control.c crosses them. */
#include "runtime/ops/operator.h"

static ingot_status stop_planning(op_context *op)
{
    (void)op;
    return INGOT_DATA_DEPENDENT;
}

#define MARKER(name) \
    const op_definition op_##name##_definition = {stop_planning, stop_planning, OP_ANY_WIDTH, NULL}

MARKER(if);
MARKER(else);
MARKER(end_if);
MARKER(loop);
MARKER(end_loop);
