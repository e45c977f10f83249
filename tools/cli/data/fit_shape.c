#include "tools/cli/data/fit_shape.h"

#include "tools/cli/model/ports.h"

static bool suits(const ingot_port *port, const tensor_shape *shape)
{
    for (int axis = 0; axis < port->rank && axis < shape->rank; axis++)
        if (port->shape[axis] >= 0 && port->shape[axis] != shape->dims[axis])
            return false;
    return port->rank == shape->rank;
}

/* From the front, and then from the back. */
static tensor_shape without_ones(const ingot_tensor *tensor, int rank)
{
    int first = 0;
    int end = tensor->rank;

    while (end - first > rank && tensor->shape[first] == 1)
        first++;
    while (end - first > rank && tensor->shape[end - 1] == 1)
        end--;
    return shape_of(end - first, tensor->shape + first);
}

/* Where the port has them, as for the one channel of a gray picture, and then in front. But none
 * goes before two free axes, where a picture [H,W,3] would pass for a batch [H,1,W,3]. */
static tensor_shape with_ones(const ingot_tensor *tensor, const ingot_port *port)
{
    tensor_shape shape = {.rank = port->rank};
    int left = tensor->rank;
    int free_axes = 0;

    for (int axis = port->rank; axis--;) {
        bool is_new = !left || (left <= axis && port->shape[axis] == 1 &&
                                tensor->shape[left - 1] != 1 && free_axes < 2);
        free_axes += port->shape[axis] < 0;
        shape.dims[axis] = is_new ? 1 : tensor->shape[--left];
    }
    return shape;
}

bool fit_axes(const ingot_port *port, ingot_tensor *tensor)
{
    if (port->rank == RANK_UNKNOWN)
        return true;

    tensor_shape shape =
        tensor->rank < port->rank ? with_ones(tensor, port) : without_ones(tensor, port->rank);
    if (!suits(port, &shape))
        return false;
    set_shape(tensor, &shape);
    return true;
}

/* The port's shape with 1 for each free size; and its last free axis, or -1. */
static tensor_shape least_shape(const ingot_port *port, int *free_axis)
{
    tensor_shape shape = shape_of(port->rank < 0 ? 0 : port->rank, port->shape);

    *free_axis = -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] < 0) {
            shape.dims[axis] = 1;
            *free_axis = axis;
        }
    }
    return shape;
}

/* Of two free axes, a first is a batch of one. Any others could share the count in many ways. */
static bool has_rival_axes(const ingot_port *port, int free_axis)
{
    for (int axis = 1; axis < free_axis; axis++)
        if (port->shape[axis] < 0)
            return true;
    return false;
}

bool fit_count(const ingot_port *port, size_t count, ingot_tensor *tensor)
{
    int free_axis;
    tensor_shape shape = least_shape(port, &free_axis);
    size_t fixed = 0;

    tensor->rank = 1;
    tensor->shape[0] = (int64_t)count;
    if (fit_axes(port, tensor))
        return true;
    if (!shape_count(&shape, &fixed) || has_rival_axes(port, free_axis))
        return false;
    if (free_axis < 0 ? count != fixed : !fixed || count % fixed)
        return false;
    if (free_axis >= 0)
        shape.dims[free_axis] = (int64_t)(count / fixed);
    set_shape(tensor, &shape);
    return true;
}

/* Whether a row is just some of the last axes, none of them free unless it is 1. */
static bool is_whole_axes(const ingot_port *port, const ingot_tensor *tensor, size_t columns)
{
    size_t size = 1;

    for (int axis = port->rank; axis-- && size < columns;) {
        if (port->shape[axis] < 0 && tensor->shape[axis] != 1)
            return false;
        size *= (size_t)tensor->shape[axis];
    }
    return size == columns;
}

bool fit_table(const ingot_port *port, size_t rows, size_t columns, ingot_tensor *tensor)
{
    int free_axis;

    least_shape(port, &free_axis);
    set_shape(tensor, &(tensor_shape){2, {(int64_t)rows, (int64_t)columns}});
    if (port->rank != RANK_UNKNOWN && fit_axes(port, tensor))
        return true;
    if (rows != 1 && columns != 1)
        return port->rank == RANK_UNKNOWN ||
               (fit_count(port, rows * columns, tensor) && is_whole_axes(port, tensor, columns));

    /* One line is one sample. Cutting it into several would hide that it is the wrong file. */
    return fit_count(port, rows * columns, tensor) && (free_axis != 0 || tensor->shape[0] == 1);
}

ingot_status refuse_table(const input_file *file, size_t rows, size_t columns)
{
    ingot_error *error = &file->program->error;
    int free_axis;
    tensor_shape shape = least_shape(file->port, &free_axis);
    size_t fixed = 0;

    report(error, INGOT_BAD_INPUT, "it has ");
    if (rows != 1)
        report_append(error, "%zu rows of ", rows);
    report_append(error, "%zu number%s, but \"%s\" is %s", columns, columns == 1 ? "" : "s",
                  file->port->name, describe_port(file->port).text);
    if (has_rival_axes(file->port, free_axis))
        report_append(error, "; for so many free sizes, use .npy or nested arrays in JSON");
    else if (shape_count(&shape, &fixed) && free_axis >= 0)
        report_append(error, ", which takes %zu for each step along axis %d", fixed, free_axis);
    else if (fixed != rows * columns)
        report_append(error, ", which takes %zu in all", fixed);
    else
        report_append(error, ", whose rows have another length");
    return INGOT_BAD_INPUT;
}
