/* Watching what Ingot asks of the C library, and making it fail. unit.mk lists the calls. */
#ifndef INGOT_TEST_SYSTEM_CALLS_H
#define INGOT_TEST_SYSTEM_CALLS_H

/* It comes before each call, and returns 0 to let it through or else the error to fail it with.
 * `name` is without the suffix 64, and `path` is "" for a call that has none. */
typedef int system_hook(const char *name, const char *path);

/* NULL ends it. Check's assertions allocate, so keep them out from under a hook that fails that. */
void intercept_system_calls(system_hook *hook);

/* Fails the call that comes after `skipped` others: with ENOMEM if it is malloc, or else EIO. */
void fail_system_call_after(long skipped);

/* Ends that, and names the call that failed; NULL if there were too few. */
const char *stop_failing_system_calls(void);

/* From now on, opening a file under /proc or /sys opens that path under `folder` instead. */
void serve_system_files_from(const char *folder);

#endif
