/* Branches and loops. A marker ends a stage of the plan, so all before it has run when it is
 * crossed.
 *
 *   if(condition) ... else(results) ... end_if(results) -> the results of the branch that ran
 *   loop(condition, values) -> the same ... end_loop(the next ones) -> the last ones
 */
#ifndef INGOT_PLAN_CONTROL_H
#define INGOT_PLAN_CONTROL_H

#include "runtime/plan/planner.h"

/* Crosses a marker, and sets `planned` to the node at which execution goes on. */
ingot_status cross_control(planner *plan, workspace *memory, arena_call *call, uint32_t node);

#endif
