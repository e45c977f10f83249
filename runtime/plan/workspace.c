/* Turns the planner's offsets into memory. */
#include "runtime/session/session.h"

void workspace_bind(open_session *session, uint32_t index)
{
    uint32_t owner = session->placements[index].owner;
    space_range range = session->placements[owner].range;

    session->tensors[index].data =
        range.bytes ? session->workspace.data + range.offset : session->tensors[owner].data;
}

ingot_status workspace_expect(const open_session *session, uint64_t bytes, ingot_error *error)
{
    if (bytes <= session->workspace.bytes)
        return INGOT_OK;
    report(error, INGOT_NO_MEMORY, "the workspace has %zu bytes, and needs %llu",
           session->workspace.bytes, (unsigned long long)bytes);
    report_needed(error, bytes);
    return INGOT_NO_MEMORY;
}

ingot_status workspace_reserve(open_session *session, arena_call *call, bool keep)
{
    size_t bytes = session->space->peak;

    if (bytes <= session->workspace.bytes || session->is_workspace_fixed)
        return workspace_expect(session, bytes, call->error);
    TRY(block_reserve(call, &session->workspace, bytes, keep));
    for (uint32_t i = session->file->first_computed; keep && i < session->file->tensor_count; i++)
        if (owner_of(session, i)->range.bytes && owner_of(session, i)->range.offset < bytes)
            workspace_bind(session, i);
    return INGOT_OK;
}

bool workspace_overlaps(const open_session *session, const void *data, size_t bytes)
{
    uintptr_t start = (uintptr_t)data;
    uintptr_t workspace = (uintptr_t)session->workspace.data;

    return bytes && start < workspace + session->workspace.bytes && workspace < start + bytes;
}
