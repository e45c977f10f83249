#include "runtime/plan/stored_places.h"

#include "runtime/model/ports.h"
#include "runtime/plan/nodes.h"

static const flat_place *place_of_tensor(const flat_model *file, uint32_t index)
{
    return index < file->first_computed ? NULL : &file->places[index - file->first_computed];
}

/* The tensor that has the bytes. */
static uint32_t viewed_tensor(const flat_model *file, uint32_t index)
{
    const flat_place *place = place_of_tensor(file, index);

    return place && place->is_view ? place->offset : index;
}

void places_find_tensor(const stored_places *places, uint32_t index, tensor *x)
{
    const flat_model *file = places->file;
    uint32_t owner = viewed_tensor(file, index);

    if (owner < file->counts[FLAT_INPUTS])
        *x = places->tensors[owner];
    else if (owner < file->first_computed)
        describe_constant(file, owner, x);
    else
        x->data = places->memory->block.data + place_of_tensor(file, owner)->offset;

    if (index >= file->first_computed) {
        const flat_place *place = place_of_tensor(file, index);
        *x = (tensor){.data = x->data, .type = place->type};
        shape_assign(&x->shape, place->rank, file->dims + place->first_dim);
        shape_count(&x->shape, &x->count);
    }
}

bool places_select(const stored_places *places, uint32_t node, op_context *op)
{
    node_select(places->file, node, op);

    const flat_place *place = place_of_tensor(places->file, op->first_output);
    op->tensors = places->tensors + places->file->counts[FLAT_INPUTS];
    for (uint32_t i = 0; i <= op->input_count; i++) {
        uint32_t index = i < op->input_count ? op->links[i] : op->first_output;
        places->links[i] = index == FLAT_ABSENT ? FLAT_ABSENT : i;
        if (index != FLAT_ABSENT)
            places_find_tensor(places, index, &op->tensors[i]);
    }
    op->links = places->links;
    op->first_output = op->input_count;
    op->scratch = places->memory->block.data + place->scratch_offset;
    return !place->is_view && op_has_work(op);
}

/* ---- The proof ------------------------------------------------------------------------------- */

static bool fits_workspace(const flat_model *file, uint32_t offset, size_t bytes)
{
    return offset % INGOT_ALIGNMENT == 0 && (uint64_t)offset + bytes <= file->plan->workspace_bytes;
}

static bool ranges_meet(size_t a, size_t a_bytes, size_t b, size_t b_bytes)
{
    return a_bytes && b_bytes && a < b + b_bytes && b < a + a_bytes;
}

/* What places_select needs of a node's output. */
static bool is_place_readable(const flat_model *file, const flat_node *node)
{
    const flat_place *place = place_of_tensor(file, node->first_output);

    if (node->output_count != 1 || op_is_marker(node->code) || node->code == OP_CUSTOM ||
        place->rank > INGOT_MAX_RANK || !fits_workspace(file, place->scratch_offset, 0) ||
        (uint64_t)place->first_dim + place->rank > file->counts[FLAT_DIMS])
        return false;
    return place->is_view ? place->offset == viewed_tensor(file, file->links[node->first_link])
                          : fits_workspace(file, place->offset, 0);
}

/* After op_prepare: whether the output is as stored, and the node writes over nothing it reads. */
static bool is_place_right(const flat_model *file, const flat_node *node, const op_context *op)
{
    const flat_place *place = place_of_tensor(file, node->first_output);
    const tensor *y = op_output(op, 0);
    size_t bytes = tensor_bytes(y);
    bool is_right = y->type == place->type && y->shape.rank == place->rank;

    for (int axis = 0; is_right && axis < place->rank; axis++)
        is_right = y->shape.dims[axis] == file->dims[place->first_dim + (uint32_t)axis];
    if (!is_right || place->is_view)
        return is_right && op->is_view;
    if (!fits_workspace(file, place->offset, bytes) ||
        !fits_workspace(file, place->scratch_offset, op->scratch_bytes) ||
        ranges_meet(place->offset, bytes, place->scratch_offset, op->scratch_bytes))
        return false;
    for (uint32_t i = 0; i < op->input_count; i++) {
        const tensor *x = op_input(op, i);
        const flat_place *from =
            x ? place_of_tensor(file, viewed_tensor(file, file->links[node->first_link + i]))
              : NULL;
        if (from &&
            (ranges_meet(from->offset, tensor_bytes(x), place->scratch_offset, op->scratch_bytes) ||
             (ranges_meet(from->offset, tensor_bytes(x), place->offset, bytes) &&
              !(from->offset == place->offset && op_may_overwrite(op, i)))))
            return false;
    }
    return true;
}

/* The inputs have their declared shapes for good. */
static bool declare_inputs(const stored_places *places)
{
    const flat_model *file = places->file;

    for (size_t i = 0; i < file->counts[FLAT_INPUTS]; i++) {
        const flat_port *port = &file->inputs[i];
        tensor *x = &places->tensors[i];
        x->type = port->type;
        shape_assign(&x->shape, port->rank, file->dims + port->first_dim);
        if (port_is_container(port) || !shape_count(&x->shape, &x->count))
            return false;
    }
    return true;
}

ingot_status places_check(const stored_places *places, op_context *op)
{
    const flat_model *file = places->file;
    bool is_sound = file->counts[FLAT_PLACES] == file->tensor_count - file->first_computed &&
                    file->plan->workspace_bytes && declare_inputs(places);

    for (uint32_t node = 0; is_sound && node < file->counts[FLAT_NODES]; node++) {
        is_sound = is_place_readable(file, &file->nodes[node]);
        if (!is_sound)
            break;
        places_select(places, node, op);

        ingot_status status = op_prepare(op);
        if (status != INGOT_OK && status != INGOT_DATA_DEPENDENT)
            return node_blame(file, node, status, op->error);
        is_sound = status == INGOT_OK && is_place_right(file, &file->nodes[node], op);
    }
    if (!is_sound)
        return FAIL(op->error, INGOT_BAD_MODEL, "damaged: the stored plan is wrong");
    return INGOT_OK;
}
