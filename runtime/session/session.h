/* What an ingot_session refers to, and the parts of a run.
 *
 * Planning stops at a node whose shape depends on data that is not there yet, and at a marker of
 * control flow. The nodes before it then run, and planning goes on. A plan that never stopped and
 * looked at no data is kept until the shapes change. A model with stored places is not planned at
 * all. */
#ifndef INGOT_SESSION_H
#define INGOT_SESSION_H

#include "runtime/memory/growing_block.h"
#include "runtime/model/model.h"
#include "runtime/model/ports.h"
#include "runtime/ops/core/operator.h"
#include "runtime/plan/free_space.h"

/* A point in the order of execution: at a node, or just after it. */
typedef uint32_t moment;

#define NEVER UINT32_MAX

static inline moment at_node(uint32_t node)
{
    return 2 * node;
}

static inline moment after_node(uint32_t node)
{
    return 2 * node + 1;
}

/* Where a tensor lies, and for how long. */
typedef struct {
    moment last_read;        /* NEVER for an output */
    uint32_t next_to_expire; /* at the same moment: a tensor plus one, or 0 */
    bool is_hidden;          /* it belongs to a branch or a loop's body */
    void *shape_value;       /* room for its value, if shapes alone determine that */

    uint32_t owner;     /* the tensor whose memory it uses: itself, unless it is a view */
    moment released_at; /* an owner: the last read of all that share its memory */
    space_range range;  /* an owner in the workspace; otherwise no bytes */
} placement;

typedef struct {
    uint32_t first_to_expire[2]; /* at this node, and after it */
    uint32_t partner; /* a marker: the next of its construct; for the last, the one before */
    custom_instance *custom;

    size_t scratch_offset;
    size_t scratch_bytes; /* for each thread */
    bool is_view;         /* of input 0 */
    bool has_work;        /* not empty, a view, or computed while planning */
} node_step;

typedef struct {
    bool is_given; /* in this call */
    bool has_state;
    tensor_shape shape;   /* of the state */
    growing_block memory; /* for the state, or a container's elements */
} input_slot;

typedef struct {
    const flat_model *file;
    kernel_set kernels;
    uint64_t noise; /* see noise.h */
    thread_pool *pool;
    uint32_t threads;

    bool saves_memory; /* as the file's plan asks */
    bool is_plan_reusable;
    bool is_plan_bound; /* it has run, so its tensors in the workspace have their addresses */
    bool has_outputs;
    bool is_workspace_fixed;
    bool quantizes_per_sample; /* in the last run */

    tensor *tensors; /* all of them; with stored places, the inputs and then one node's operands */
    input_slot *inputs;
    uint32_t *operands; /* with stored places: that node's links; otherwise NULL */

    placement *placements; /* these four are the planner's */
    node_step *steps;
    free_space *space;
    uint32_t planned; /* the next node to plan */

    growing_block workspace;
    growing_block text_scratch; /* the tokenizer's */
    growing_block text_batch;
    growing_block text_lengths;
} open_session;

/* If so, it has none of the planner's tables. */
static inline bool has_stored_places(const open_session *session)
{
    return !HAS_PLANNER || session->operands;
}

static inline placement *owner_of(const open_session *session, uint32_t index)
{
    return &session->placements[session->placements[index].owner];
}

/* The head of the list of tensors that are last read then. */
static inline uint32_t *first_to_expire(const open_session *session, moment when)
{
    return &session->steps[when / 2].first_to_expire[when % 2];
}

/* ---- session.c, tables.c, lifetimes.c -------------------------------------------------------- */

/* For a creation, and a model that is known to be live. */
ingot_status session_open(arena_call *call, const open_model *model,
                          const ingot_session_options *options, open_session **result);

/* What a session's memory depends on. The first four are INGOT_SESSION_BYTES's arguments. */
typedef struct {
    uint64_t inputs;
    uint64_t operands;
    uint64_t tensors;
    uint64_t nodes;
    uint64_t state_bytes;
    uint64_t workspace_bytes;
} session_needs;

/* If it `saves_memory`, state and workspace count, since they come with the tables. */
session_needs session_needs_of(const flat_model *file, bool saves_memory);

/* A session with empty tables, and the memory for its state and workspace; or NULL. */
open_session *session_allocate(arena_call *call, const flat_model *file,
                               const session_needs *needs);

/* Fills in what placements and steps know before any run. */
ingot_status find_lifetimes(open_session *session, ingot_error *error);

/* ---- nodes.c --------------------------------------------------------------------------------- */

/* Describes a constant. */
void session_constant(const flat_model *file, uint32_t index, tensor *x);

/* Makes a context for the session's operators, which session_select points at one node. */
void session_operator(open_session *session, arena_call *call, op_context *op);
void session_select(const open_session *session, uint32_t node, op_context *op);

/* Whether the node is a layer whose weights may have decayed; see CONSTANT_HAS_NOT_DECAYED. */
bool session_flushes_subnormals(const open_session *session, uint32_t node);

/* Puts the node's name before the message, and returns `status`. */
ingot_status session_blame(const open_session *session, uint32_t node, ingot_status status,
                           ingot_error *error);

/* ---- stored_places.c ------------------------------------------------------------------------- */

/* Proves that every operator agrees with the stored places. */
ingot_status places_check(open_session *session, arena_call *call);

/* session_select, with the node's operands and scratch memory fetched from their places. False if
 * the node has no work. */
bool places_select(const open_session *session, uint32_t node, op_context *op);

/* Any tensor of any session, as the last plan or run has left it. */
void session_find_tensor(const open_session *session, uint32_t index, tensor *x);

/* ---- run.c ----------------------------------------------------------------------------------- */

/* Reports INGOT_CANCELLED if the options have a hook, and it says so. */
ingot_status ask_cancel_hook(const ingot_run_options *options, ingot_error *error);

typedef enum {
    RUN_SHAPES_ONLY, /* it only plans, and reads no data */
    RUN_WHOLE,
    RUN_SAMPLES_APART, /* the inputs' first axis counts texts, and each runs as it would alone */
} run_kind;

/* ingot_run, for a call that has the session already. The outputs stay in the session. */
ingot_status session_run(open_session *session, arena_call *call, const ingot_tensor *inputs,
                         size_t count, const ingot_run_options *options, run_kind kind);

/* ---- inputs.c, state.c, outputs.c ------------------------------------------------------------ */

/* Checks the inputs against the model, and takes their shapes; `with_data`, their data too. */
ingot_status inputs_take(open_session *session, arena_call *call, const ingot_tensor *inputs,
                         size_t count, bool with_data);

/* The value of a state that the caller left out: the last run's, or else zeros. */
ingot_status state_recall(open_session *session, arena_call *call, size_t input, bool with_data,
                          tensor *x);

/* After a run, keeps its outputs as the next one's state. */
ingot_status state_remember(open_session *session, arena_call *call);

/* After a whole plan: what the run will add to the arena for state and containers. */
size_t inputs_growth(const open_session *session);

/* Checks that the model has these outputs. */
ingot_status outputs_check(const open_session *session, const ingot_tensor *outputs, size_t count,
                           ingot_error *error);

/* Describes the checked outputs; `with_data`, delivers them too. */
ingot_status outputs_give(const open_session *session, ingot_tensor *outputs, size_t count,
                          bool with_data, ingot_error *error);

/* ---- planner.c, workspace.c, control.c ------------------------------------------------------- */

/* Forgets the plan, so that the next starts at the first node, in an empty workspace. */
void plan_restart(open_session *session);

/* Plans as far as it can, given that tensors below `available` have their data.
 * INGOT_DATA_DEPENDENT tells that it stopped short. */
ingot_status plan_nodes(open_session *session, arena_call *call, uint32_t available);

/* Gives out a range of the workspace, which workspace_reserve then makes real. */
ingot_status plan_take_space(open_session *session, size_t bytes, space_range *range,
                             ingot_error *error);

/* Takes back the memory that nothing reads after this moment. */
void plan_expire(open_session *session, moment when);

/* Checks that a fixed workspace has that size. */
ingot_status workspace_expect(const open_session *session, uint64_t bytes, ingot_error *error);

/* Makes the workspace as large as the plan needs, and if it must `keep` the tensors, moves them. */
ingot_status workspace_reserve(open_session *session, arena_call *call, bool keep);

/* Points a planned tensor at its data. */
void workspace_bind(open_session *session, uint32_t index);

/* Whether any of those bytes lies in the workspace. */
bool workspace_overlaps(const open_session *session, const void *data, size_t bytes);

/* Crosses a marker, once all before it has run. Execution goes on after the marker `last`. */
ingot_status cross_control(open_session *session, arena_call *call, uint32_t node, uint32_t *last);

#endif
