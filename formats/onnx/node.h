/* What a lowering sees of an ONNX node, and the tables of lowerings.
 *
 * The functions here note which inputs and attributes a lowering asks for, and the node is refused
 * if it has others. So a lowering asks for just those that it obeys; unread.c has the exceptions.
 */
#ifndef INGOT_ONNX_NODE_H
#define INGOT_ONNX_NODE_H

#include "formats/graph/expressions.h"
#include "formats/wire/protobuf.h"

typedef struct onnx_node onnx_node;
typedef struct onnx_scope onnx_scope;

/* What happens around a lowering. With all but the first two, results of the type that input 0 was
 * cast to are cast back. */
typedef enum {
    AS_GIVEN,
    CONTAINERS, /* as given, and they may be sequences or optional values */
    RESHAPED,   /* as given; but short floats that were computed move on unrounded */
    UNPACKED,   /* likewise, and elements of under 8 bits are cast to whole bytes */
    WIDENED,    /* the inputs are cast to types that operators compute in */
    ORDERED,    /* likewise, for an operator that only compares: a u64 keeps its order as an i64 */
    ROUNDED,    /* widened, for a result that jumps: short floats are first rounded to their type */
    COMPARED,   /* both ordered and rounded */
    AS_FLOATS,  /* input 0 and all other floats are cast to the former's onnx_real_type */
} input_casts;

typedef struct {
    const char *type;                       /* outside the default domain, "domain.Type" */
    graph_value *(*lower)(onnx_node *node); /* returns output 0, and stores any others */
    op_code code;                           /* for a lowering that serves several types */
    input_casts casts;
} onnx_lowering;

struct onnx_node {
    model_graph *graph;
    const onnx_scope *scope;
    const struct source_node *source;
    pb_bytes proto;
    int64_t opset;
    op_code code;
    graph_value **inputs; /* NULL for an omitted one */
    size_t input_count;
    graph_value **outputs;
    size_t output_count;
    ingot_type result_type; /* a lowering clears it if its result is not to be cast back */
    bool *read_inputs;      /* these two have a flag for each that the node has */
    bool *read_attributes;
};

/* "Type", or outside the default domain, "domain.Type". */
typedef struct {
    char text[2 * PB_MOST_SHOWN + 2];
} onnx_kind;

/* A NodeProto's kind; and its lowering, or NULL. */
onnx_kind onnx_kind_of(pb_bytes node);
const onnx_lowering *onnx_find_lowering(pb_bytes node);

bool onnx_is_default_domain(pb_bytes domain);

/* Applies a lowering, with its casts, and fills the node's outputs. */
void onnx_lower(onnx_node *node, const onnx_lowering *lowering);

/* The lowering of an operator that the runtime has, with the same inputs and no attributes. */
graph_value *onnx_lower_as_it_is(onnx_node *node);

/* Fills them with the outputs of a custom node. */
void onnx_lower_custom(onnx_node *node);

/* Lowers the graph in an attribute, in place, and stores `count` of its outputs. */
void onnx_lower_subgraph(onnx_node *node, const char *attribute, value_list inputs,
                         graph_value **outputs, size_t count);
size_t onnx_subgraph_outputs(const onnx_node *node, const char *attribute);

/* The shapes that it declares for `count` outputs, from `first` on; NULL on failure. */
const tensor_shape *onnx_subgraph_shapes(onnx_node *node, const char *attribute, size_t first,
                                         size_t count);

/* Takes an array of values, or NULL after a failure, as the node's outputs. Returns the first. */
graph_value *onnx_take_outputs(onnx_node *node, graph_value *values);

/* Stores an output, if the node has that many. */
void onnx_offer(onnx_node *node, size_t index, graph_value *y);

#define ONNX_INVALID(node, ...) GRAPH_FAIL((node)->graph, INGOT_BAD_MODEL, __VA_ARGS__)
#define ONNX_UNSUPPORTED(node, ...) GRAPH_FAIL((node)->graph, INGOT_UNSUPPORTED, __VA_ARGS__)

/* A missing input is an error; a missing optional one is NULL. */
graph_value *onnx_input(onnx_node *node, size_t index);
graph_value *onnx_optional(const onnx_node *node, size_t index);

/* The inputs from `first` on, of an operator that takes any number. None may be missing. */
value_list onnx_inputs_from(onnx_node *node, size_t first);

/* The float type to compute in: f32, unless that would lose some of this type's values. */
ingot_type onnx_real_type(ingot_type type);

/* For lowerings whose inputs come as given, because their float types may differ. The second is
 * for an operator that is not defined for doubles, and refuses them. */
graph_value *onnx_as_real(onnx_node *node, graph_value *x, ingot_type type);
graph_value *onnx_as_f32(onnx_node *node, graph_value *x);

/* Likewise in its own real type, or in f64 if that attribute asks for it. A lower precision than
 * the operator's own is not worth obeying. */
graph_value *onnx_in_precision(onnx_node *node, graph_value *x, const char *attribute);

/* A rank that is not known while converting is an error, and gives 0. */
int onnx_rank(onnx_node *node, const graph_value *x);

/* ---- attributes.c ---------------------------------------------------------------------------- */

/* The AttributeProto of that name; its size is 0 if there is none. */
pb_bytes onnx_attribute(const onnx_node *node, const char *name);

/* In a function, an attribute may stand for one of the caller's. */
pb_bytes onnx_resolve_attribute(const onnx_node *node, pb_bytes attribute);

/* In the functions below, a value of another type than the one asked for is an error. */
bool onnx_has(const onnx_node *node, const char *name);
int64_t onnx_int(const onnx_node *node, const char *name, int64_t fallback);
int32_t onnx_int32(onnx_node *node, const char *name, int32_t fallback);
float onnx_float(const onnx_node *node, const char *name, float fallback);

/* An integer that picks one of two modes, and so must be 0 or 1. */
bool onnx_flag(const onnx_node *node, const char *name, bool fallback);

/* An attribute that is an element type. Without a fallback, it must be there. */
ingot_type onnx_type(onnx_node *node, const char *name, ingot_type fallback);

/* The place of a string attribute in `choices`, which ends with NULL. The first is the default. */
uint32_t onnx_choice(onnx_node *node, const char *name, const char *const *choices);

/* Stores a list attribute, and returns its length. One that does not fit is an error. */
size_t onnx_int32s(onnx_node *node, const char *name, int32_t *values, size_t capacity);

/* Any attribute that is numbers, a tensor or text, as a constant. Texts are u8 vectors, in which a
 * NUL follows each text. */
graph_value *onnx_attribute_value(onnx_node *node, pb_bytes attribute);

/* An i64 list that was an attribute in early opsets, and is an input in later ones; or NULL. */
graph_value *onnx_list(onnx_node *node, const char *name, size_t index);

/* ---- window.c -------------------------------------------------------------------------------- */

/* The axes after the first two. Too few or too many are an error, and give 1. */
int onnx_spatial_rank(onnx_node *node, const graph_value *x);

/* The attributes of a convolution's or a pooling's window, apart from its size. Beside auto_pad,
 * pads may only say the same again; with strides, that takes the sizes of `image`, which has its
 * channels first, or is NULL. */
window_attributes onnx_window(onnx_node *node, int spatial_rank, const graph_value *image);

/* The same for a convolution, whose kernel_shape must agree with its weights. */
window_attributes onnx_conv_window(onnx_node *node, const graph_value *weights, int spatial_rank);

#endif
