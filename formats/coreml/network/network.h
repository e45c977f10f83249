/* The state that the parts of a NeuralNetwork's import share. */
#ifndef INGOT_COREML_NETWORK_H
#define INGOT_COREML_NETWORK_H

#include "formats/coreml/importer.h"
#include "formats/coreml/network/layer.h"
#include "formats/coreml/schema.h"

struct network_scope {
    coreml_stage *stage;
    model_graph *graph;
    name_table blobs;
    name_table readers; /* of each blob: its `proto` begins where it is last read */
    name_table results; /* the blobs that the model gives out */
    bool is_rank_5;
    bool has_sequences; /* in a rank-5 network */
    int loops;          /* around the layers in hand */
    pb_bytes last_blob;
};

/* ---- network.c ------------------------------------------------------------------------------- */

/* Lowers the layers that are left in a NeuralNetwork message. It recurses into branches and loops,
 * FLAT_MAX_NESTING deep at most. */
void lower_layers(network_scope *scope, pb_bytes network);

/* Calls `visit` for each layer, and each layer inside it. */
typedef void layer_visitor(void *context, pb_bytes layer, pb_field params, int loops);
void visit_layers(model_graph *graph, pb_bytes network, layer_visitor *visit, void *context);

/* Whether a layer that lies after this place in the file, reads a blob. */
bool is_read_after(const network_scope *scope, pb_bytes name, pb_bytes place);

/* ---- ports.c --------------------------------------------------------------------------------- */

void bind_network_inputs(network_scope *scope);
void give_network_outputs(network_scope *scope);

/* As Core ML maps an array of any rank to [sequence, batch, C, H, W]. */
graph_value *to_rank_5(model_graph *graph, graph_value *x);

/* ---- lowerings/control.c --------------------------------------------------------------------- */

enum { LAYER_BRANCH = 605, LAYER_LOOP = 615, LAYER_BREAK = 620, LAYER_CONTINUE = 625 };
enum { BRANCH_THEN = 1, BRANCH_ELSE };
enum { LOOP_MOST_TURNS = 1, LOOP_CONDITION_BLOB, LOOP_CONDITION, LOOP_BODY };

/* What says that the rest of a loop's turn is skipped, or NULL outside a loop. */
graph_value *skip_flag(const network_scope *scope);

/* Lowers the rest of a network, for the runs in which that flag is not set. */
void lower_unless_skipped(network_scope *scope, pb_bytes rest);

#endif
