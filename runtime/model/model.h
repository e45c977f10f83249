/* What an ingot_model refers to. It never changes once it is open. */
#ifndef INGOT_MODEL_H
#define INGOT_MODEL_H

#include "formats/flat/reader.h"
#include "runtime/memory/arena.h"

typedef struct {
    flat_model file;
    const ingot_custom_operator *operators;
    size_t operator_count;
} open_model;

/* A file, or else bytes, which may belong to an arena. */
typedef struct {
    const char *path;
    const void *data;
    size_t bytes;
    ingot_arena *owner;
    uint64_t generation;
} model_origin;

/* Opens a model as ingot_model_open and ingot_model_from_memory do. */
ingot_status model_create(ingot_arena *arena, model_origin origin,
                          const ingot_model_options *options, ingot_model *handle,
                          ingot_error *error);

/* ---- model_custom.c -------------------------------------------------------------------------- */

/* Gives the model its own copy of the options' operators, and of their names. */
ingot_status model_copy_custom(arena_call *call, const ingot_model_options *options,
                               open_model *model);

/* For users: a custom operator's own name, or the one in the list. */
const char *model_operator_name(const flat_model *file, const flat_node *node);

/* How many of a custom node's links are its own inputs. */
uint32_t model_custom_input_count(const flat_model *file, const flat_node *node);

/* The operator that serves a custom node, or NULL. */
const ingot_custom_operator *model_find_custom(const open_model *model, const flat_node *node);

/* Names every custom operator that the model needs and was not given. */
ingot_status model_check_custom(const open_model *model, ingot_error *error);

#endif
