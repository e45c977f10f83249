#include "formats/source/classes.h"

int64_t class_count_of(const tensor_shape *shape)
{
    int last = shape->rank - 1;

    while (last > 1 && shape->dims[last] == 1)
        last--;
    return last < 0 ? -1 : shape->dims[last];
}

ingot_status refuse_labels(size_t count, const char *output, int64_t classes, ingot_error *error)
{
    report(error, INGOT_BAD_ARGUMENT, "there are %zu labels, and no output has as many places",
           count);
    if (classes >= 0)
        report_append(error, ": \"%s\" has %lld", output, (long long)classes);
    if ((int64_t)count == classes + 1 || (int64_t)count == classes - 1)
        report_append(error, "; many lists begin with a class for the background, and many do not");
    return INGOT_BAD_ARGUMENT;
}
