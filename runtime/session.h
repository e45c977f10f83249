/* What an ingot_session refers to, and the stages of a run:
 *
 *   ports.c     checks the caller's inputs, and delivers the outputs
 *   planner.c   works out shapes, and where in the workspace each tensor lies
 *   run.c       runs the planned nodes
 *
 * Planning stops at a node whose shape depends on data that is not there yet. The nodes before it
 * then run, and planning goes on. A plan that looked at no data is kept until the shapes change. */
#ifndef INGOT_SESSION_H
#define INGOT_SESSION_H

#include "runtime/free_space.h"
#include "runtime/model.h"
#include "runtime/ops/operator.h"

#define LIVES_TO_THE_END UINT32_MAX

/* Where a tensor lies, and for how long. */
typedef struct {
    uint32_t last_reader; /* a node, or LIVES_TO_THE_END for an output */
    void *shape_value;    /* room for its value, if shapes alone determine that */

    uint32_t owner;       /* the tensor whose memory it uses: itself, unless it is a view */
    uint32_t released_by; /* an owner: the last reader of all that share its memory */
    space_range range;    /* an owner in the workspace; otherwise no bytes */
} placement;

typedef struct {
    size_t scratch_offset;
    size_t scratch_bytes; /* for each thread */
    bool has_work;        /* not empty, a view, or computed while planning */
    custom_instance *custom;
} node_step;

typedef struct {
    const flat_model *file;
    kernel_set kernels;
    thread_pool *pool;
    uint32_t threads;

    tensor *tensors;
    placement *placements;
    node_step *steps;

    uint32_t planned; /* nodes */
    bool is_plan_reusable;
    free_space space;

    char *workspace;
    size_t workspace_bytes;
    bool is_workspace_fixed;
} open_session;

/* A context for the session's operators, which session_select points at one node. */
op_context session_operator(open_session *session, arena_call *call);
void session_select(const open_session *session, uint32_t node, op_context *op);

/* Puts the node's name before the message, and returns `status`. */
ingot_status session_blame(const open_session *session, uint32_t node, ingot_status status,
                           ingot_error *error);

/* Checks the inputs against the model, and takes their shapes; `with_data`, their data too. */
ingot_status ports_take_inputs(open_session *session, const ingot_tensor *inputs, size_t count,
                               bool with_data, ingot_error *error);

/* Checks that the model has these outputs. */
ingot_status ports_check_outputs(const open_session *session, const ingot_tensor *outputs,
                                 size_t count, ingot_error *error);

/* Describes the checked outputs; `with_data`, delivers them too. */
ingot_status ports_give_outputs(const open_session *session, ingot_tensor *outputs, size_t count,
                                bool with_data, ingot_error *error);

/* Plans as far as it can, given that tensors below `available` have their data. It starts anew if
 * `planned` is 0. INGOT_DATA_DEPENDENT tells that it stopped short. */
ingot_status plan_nodes(open_session *session, arena_call *call, uint32_t available);

#endif
