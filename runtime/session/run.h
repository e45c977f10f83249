/* Running a session, for the tasks and the converter. */
#ifndef INGOT_SESSION_RUN_H
#define INGOT_SESSION_RUN_H

#include "runtime/session/session.h"

typedef enum {
    RUN_SHAPES_ONLY, /* it only plans, and reads no data */
    RUN_WHOLE,
    RUN_SAMPLES_APART, /* the inputs' first axis counts samples, and each runs as it would alone */
} run_kind;

/* ingot_run, for a call that has the session already. The outputs stay in the session. */
ingot_status session_run(open_session *session, arena_call *call, const ingot_tensor *inputs,
                         size_t count, const ingot_run_options *options, run_kind kind);

/* Reports INGOT_CANCELLED if the options have a hook, and it says so. */
ingot_status ask_cancel_hook(const ingot_run_options *options, ingot_error *error);

#endif
