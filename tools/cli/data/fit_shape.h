/* Giving numbers the shape of their port. They always keep their order. */
#ifndef INGOT_FIT_SHAPE_H
#define INGOT_FIT_SHAPE_H

#include "formats/base/shape.h"
#include "tools/cli/data/input_file.h"

/* Adds or removes axes of 1, if that makes the tensor suit the port. Returns whether it does. */
bool fit_axes(const ingot_port *port, ingot_tensor *tensor);

/* Shapes `count` numbers that came with no shape; a free axis takes up the count. */
bool fit_count(const ingot_port *port, size_t count, ingot_tensor *tensor);

/* Shapes a table, unless its rows would straddle the port's axes. */
bool fit_table(const ingot_port *port, size_t rows, size_t columns, ingot_tensor *tensor);

/* Reports that a table, or with one row a count, does not fit. */
ingot_status refuse_table(const input_file *file, size_t rows, size_t columns);

#endif
