/* What names stand for. A binding hides the earlier ones of its name until it is undone. */
#ifndef INGOT_COREML_NAMES_H
#define INGOT_COREML_NAMES_H

#include "formats/graph/graph.h"
#include "formats/wire/protobuf.h"

typedef struct name_binding {
    pb_bytes name;
    graph_value *value;
    pb_bytes proto;   /* whatever else its table knows of it */
    bool is_constant; /* a program's variable */
    bool is_size;     /* likewise: it follows from tensors' sizes, or a count of turns */

    graph_port *port;  /* a feature: the model's input that it is, or NULL */
    label_list labels; /* and for an output that it becomes, these three */
    uint32_t flags;
    const tensor_shape *step; /* its usual shape, if a sequence has more axes; or NULL */

    struct name_binding *earlier; /* of any name */
    struct name_binding *in_slot; /* the next in its hash chain, which is an earlier one too */
} name_binding;

/* Set `graph`, and leave the rest zero. */
typedef struct {
    model_graph *graph;
    name_binding *latest;
    name_binding **slots;
    size_t slot_count;
    size_t count;
    name_binding spare; /* is handed out once the graph has failed */
} name_table;

name_binding *names_bind(name_table *table, pb_bytes name, graph_value *value);

/* NULL if it is not bound. */
name_binding *names_find(const name_table *table, pb_bytes name);

/* Undoes all that came after `mark`, which was `latest` then. The bindings stay readable. */
void names_undo(name_table *table, const name_binding *mark);

#endif
