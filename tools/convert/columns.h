/* The names of the columns that a model's input takes from a table. */
#ifndef INGOT_COLUMNS_H
#define INGOT_COLUMNS_H

#include "formats/graph/graph.h"
#include "runtime/memory/arena.h"
#include "tools/convert/ingot_convert.h"

/* Its text has commas between the names, and "\," for a comma within one. */
#define COLUMNS_NOTE CHOICE_PREFIX "columns"

/* Refuses a name that is missing, empty or given twice, or that the note could not hold. */
ingot_status columns_check(arena_call *call, const ingot_convert_options *options);

/* Adds the note, if the options name columns. They must have been checked. */
ingot_status columns_store(model_graph *graph, const ingot_convert_options *options);

#endif
