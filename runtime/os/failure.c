/* The words for what a system refuses. */
#include "runtime/os/os.h"

#include "formats/base/report.h"

ingot_status os_fail_because(ingot_error *error, const char *reason, const char *action,
                             const char *path)
{
    if (!path)
        return FAIL(error, INGOT_SYSTEM_ERROR, "cannot %s: %s", action, reason);
    return FAIL(error, INGOT_SYSTEM_ERROR, "cannot %s \"%s\": %s", action, path, reason);
}
