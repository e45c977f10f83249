#include "runtime/memory/arena.h"

#include <string.h>

#include "formats/base/report.h"
#include "formats/base/spare_fields.h"
#include "runtime/memory/poison.h"

struct arena_cleanup {
    arena_cleanup *next;
    void (*release)(void *object);
    void *object;
};

/* An arena and all its relatives share the monitor of their root, which guards every field. */
struct ingot_arena {
    ingot_arena *root;
    ingot_arena *parent;
    ingot_arena *first_child;
    ingot_arena *next_sibling;
    os_monitor monitor;

    uint64_t generation; /* handles carry the one that they were made in */
    uint32_t resets;     /* under way here or in an ancestor; no call starts meanwhile */
    bool is_misaligned;  /* so the start of its buffer goes unused */
    arena_call *calls;

    heap memory;
    heap_mark empty;
    arena_cleanup *cleanups;
    void *allocation; /* that holds this struct; NULL in a buffer */
};

enum {
    OWN_BYTES = INGOT_EMPTY_BYTES(sizeof(void *)),
    ALLOCATION_BYTES = sizeof(ingot_arena) + INGOT_ALIGNMENT,
};

_Static_assert(sizeof(ingot_arena) <= OWN_BYTES, "ingot.h tells the size of an arena");

static void lock(ingot_arena *arena)
{
    os_lock(&arena->root->monitor);
}

static void unlock(ingot_arena *arena)
{
    os_unlock(&arena->root->monitor);
}

/* ---- The family ------------------------------------------------------------------------------ */

/* These two walk the tree under `top`, children before parents. */
static ingot_arena *first_under(ingot_arena *top)
{
    while (top->first_child)
        top = top->first_child;
    return top;
}

static ingot_arena *next_under(ingot_arena *top, ingot_arena *arena)
{
    if (arena == top)
        return NULL;
    return arena->next_sibling ? first_under(arena->next_sibling) : arena->parent;
}

/* Whether this thread is in a call already, and so must not wait for one to end. */
static bool is_in_callback(ingot_arena *arena)
{
    ingot_arena *root = arena->root;

    for (ingot_arena *each = first_under(root); each; each = next_under(root, each))
        for (const arena_call *call = each->calls; call; call = call->next)
            if (os_is_this_thread(call->thread))
                return true;
    return false;
}

/* ---- Calls ----------------------------------------------------------------------------------- */

static bool is_claimed(const ingot_arena *arena, const void *claim)
{
    for (const arena_call *call = arena->calls; call; call = call->next)
        if (call->claim == claim)
            return true;
    return false;
}

/* A creation is a call that claims the arena itself. */
static bool is_creation(const arena_call *call)
{
    return call->claim == call->arena;
}

static void add_call(arena_call *call, ingot_arena *arena, const void *claim, ingot_error *error)
{
    *call = (arena_call){.arena = arena,
                         .error = error,
                         .generation = arena->generation,
                         .next = arena->calls,
                         .thread = os_this_thread(),
                         .claim = claim,
                         .mark = arena->memory.bump,
                         .cleanups = arena->cleanups};
    arena->calls = call;
}

static void remove_call(arena_call *call)
{
    arena_call **link = &call->arena->calls;

    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    os_wake_all(&call->arena->root->monitor);
}

static ingot_status stale(ingot_error *error)
{
    return FAIL(error, INGOT_STALE, "the handle is stale: its arena has been reset");
}

static ingot_status cancelled(ingot_error *error)
{
    return FAIL(error, INGOT_CANCELLED, "cancelled by a reset of the arena");
}

ingot_status arena_enter(arena_call *call, ingot_arena *arena, uint64_t generation,
                         const void *claim, ingot_error *error)
{
    ingot_status status = INGOT_OK;

    if (!arena)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the handle is empty");
    lock(arena);
    if (generation != arena->generation)
        status = stale(error);
    else if (claim && is_claimed(arena, claim))
        status = FAIL(error, INGOT_BUSY, "the session is serving another call");
    else
        add_call(call, arena, claim, error);
    unlock(arena);
    return status;
}

ingot_status arena_begin(arena_call *call, ingot_arena *arena, ingot_error *error)
{
    if (!arena)
        return FAIL(error, INGOT_BAD_ARGUMENT, "the arena is NULL");
    lock(arena);

    uint64_t generation = arena->generation;
    while (arena->resets || is_claimed(arena, arena)) {
        if (is_in_callback(arena)) {
            unlock(arena);
            return FAIL(error, INGOT_BUSY, "the arena is busy, and a callback cannot wait for it");
        }
        os_wait(&arena->root->monitor);
    }

    bool was_reset = generation != arena->generation; /* while this call was waiting its turn */
    if (!was_reset)
        add_call(call, arena, arena, error);
    unlock(arena);
    return was_reset ? cancelled(error) : INGOT_OK;
}

ingot_status arena_depend_on(arena_call *call, ingot_arena *owner, uint64_t generation)
{
    const ingot_arena *ancestor = call->arena;

    while (ancestor && ancestor != owner)
        ancestor = ancestor->parent;
    if (!ancestor)
        return FAIL(call->error, INGOT_BAD_ARGUMENT,
                    "the model belongs neither to this arena nor to an ancestor of it");
    lock(owner);
    bool is_live = generation == owner->generation;
    unlock(owner);
    return is_live ? INGOT_OK : stale(call->error);
}

ingot_status arena_check_cancelled(const arena_call *call)
{
    return arena_is_cancelled(call) ? cancelled(call->error) : INGOT_OK;
}

/* The creation's claim guards the list. The lock is not held: cleanups join threads, and call the
 * user's code. */
static void clean_up(ingot_arena *arena, const arena_cleanup *until)
{
    for (arena_cleanup *cleanup = arena->cleanups; cleanup != until; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
}

void arena_rewind(arena_call *call, void *spared)
{
    ingot_arena *arena = call->arena;

    ASSERT(is_creation(call));
    clean_up(arena, call->cleanups);
    lock(arena);
    arena->cleanups = call->cleanups;
    heap_rewind(&arena->memory, call->mark, spared);
    unlock(arena);
}

ingot_status arena_leave(arena_call *call, ingot_status status)
{
    ingot_arena *arena = call->arena;

    if (is_creation(call) && status == INGOT_OK)
        status = arena_check_cancelled(call);
    if (is_creation(call) && status != INGOT_OK)
        arena_rewind(call, NULL);
    lock(arena);
    if (is_creation(call))
        heap_commit(&arena->memory);
    remove_call(call);
    unlock(arena);
    return status;
}

/* ---- What a call can ask for ----------------------------------------------------------------- */

static void report_shortage(arena_call *call, size_t bytes, size_t cost)
{
    const heap *memory = &call->arena->memory;
    size_t used = heap_extent(memory);
    size_t needed = bytes > SIZE_MAX / 2 || cost > SIZE_MAX - used ? SIZE_MAX : used + cost;

    if (needed > memory->limit)
        report(call->error, INGOT_NO_MEMORY,
               "out of memory: the arena needs at least %zu bytes, and its limit is %zu", needed,
               memory->limit);
    else
        report(call->error, INGOT_NO_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
    if (call->arena->is_misaligned)
        report_append(call->error, "; its buffer lacks an alignment of %d", INGOT_ALIGNMENT);
    report_needed(call->error, needed);
}

void *arena_allocate(arena_call *call, size_t count, size_t size)
{
    size_t bytes = count;

    ASSERT(is_creation(call));
    if (!size_multiply(&bytes, size))
        bytes = SIZE_MAX;
    lock(call->arena);
    void *object = heap_allocate_object(&call->arena->memory, bytes);
    if (!object)
        report_shortage(call, bytes, round_up(bytes, INGOT_ALIGNMENT));
    unlock(call->arena);
    return object ? memset(object, 0, bytes) : NULL;
}

void *arena_take_block(arena_call *call, size_t bytes)
{
    lock(call->arena);
    void *block = heap_take_block(&call->arena->memory, bytes, !is_creation(call));
    if (!block)
        report_shortage(call, bytes, heap_block_cost(bytes));
    unlock(call->arena);
    return block;
}

void arena_release_block(arena_call *call, void *block)
{
    lock(call->arena);
    heap_release_block(&call->arena->memory, block);
    unlock(call->arena);
}

ingot_status arena_on_release(arena_call *call, void (*release)(void *object), void *object)
{
    arena_cleanup *cleanup = arena_allocate(call, 1, sizeof *cleanup);

    if (!cleanup)
        return INGOT_NO_MEMORY;
    lock(call->arena);
    *cleanup = (arena_cleanup){call->arena->cleanups, release, object};
    call->arena->cleanups = cleanup;
    unlock(call->arena);
    return INGOT_OK;
}

static void unmap(void *mapping)
{
    os_unmap(mapping);
}

ingot_status arena_own_mapping(arena_call *call, os_mapping **mapping)
{
    *mapping = arena_allocate(call, 1, sizeof **mapping);
    return *mapping ? arena_on_release(call, unmap, *mapping) : INGOT_NO_MEMORY;
}

ingot_status arena_map(arena_call *call, const char *path, os_mapping **mapping)
{
    TRY(arena_own_mapping(call, mapping));
    return os_map(path, *mapping, call->error);
}

bool arena_is_buffer(const ingot_arena *arena)
{
    return !arena->allocation;
}

/* ---- The life cycle -------------------------------------------------------------------------- */

/* The tree must hold still while a reset walks it. False if this thread cannot wait for that. */
static bool wait_for_resets(ingot_arena *arena)
{
    while (arena->resets) {
        if (is_in_callback(arena))
            return false;
        os_wait(&arena->root->monitor);
    }
    return true;
}

/* Finishes an arena whose memory is set up. Its parent, if any, is locked. */
static ingot_arena *adopt(ingot_arena *arena, const ingot_arena_options *options)
{
    ingot_arena *parent = options->parent;

    if (options->max_bytes && options->max_bytes < arena->memory.limit)
        arena->memory.limit = options->max_bytes;
    arena->memory.bump.object_bytes = OWN_BYTES;
    arena->empty = arena->memory.bump;
    arena->generation = 1;
    arena->root = parent ? parent->root : arena;
    if (!parent)
        return os_monitor_create(&arena->monitor) ? arena : NULL;
    if (!wait_for_resets(parent))
        return NULL;
    arena->parent = parent;
    arena->next_sibling = parent->first_child;
    parent->first_child = arena;
    return arena;
}

static void free_arena(ingot_arena *arena)
{
    ingot_allocator allocator = arena->memory.allocator;

    if (arena->allocation)
        allocator.release(allocator.context, arena->allocation, ALLOCATION_BYTES);
    else
        unpoison(arena, (size_t)(arena->empty.end - (char *)arena));
}

static ingot_arena *make_growing(const ingot_arena_options *options)
{
    ingot_allocator allocator = options->allocator;

    if (!allocator.allocate && options->parent)
        allocator = options->parent->memory.allocator;
    if (!allocator.allocate)
        allocator = os_heap();
    if (!allocator.allocate || !allocator.release)
        return NULL;

    void *allocation = allocator.allocate(allocator.context, ALLOCATION_BYTES);
    if (!allocation)
        return NULL;

    ingot_arena *arena = (ingot_arena *)align_pointer(allocation, INGOT_ALIGNMENT);
    *arena = (ingot_arena){.memory = {allocator, .limit = SIZE_MAX}, .allocation = allocation};
    if (adopt(arena, options))
        return arena;
    free_arena(arena);
    return NULL;
}

static ingot_arena *make_in_buffer(void *buffer, size_t bytes, const ingot_arena_options *options)
{
    char *start = align_pointer(buffer, INGOT_ALIGNMENT);
    size_t skipped = (size_t)(start - (char *)buffer);

    if (bytes < skipped + OWN_BYTES)
        return NULL;

    size_t usable = (bytes - skipped) / INGOT_ALIGNMENT * INGOT_ALIGNMENT;
    ingot_arena *arena = (ingot_arena *)start;
    poison(start, usable);
    unpoison(start, OWN_BYTES);
    *arena =
        (ingot_arena){.memory = {.limit = usable, .bump = {start + OWN_BYTES, start + usable, 0}},
                      .is_misaligned = skipped != 0};
    return adopt(arena, options);
}

static ingot_arena *make_arena(void *buffer, size_t bytes, const ingot_arena_options *given)
{
    ingot_arena_options options = given ? *given : (ingot_arena_options){0};

    if (OPTIONS_CHECK(&options, NULL) != INGOT_OK)
        return NULL;
    if (options.parent)
        lock(options.parent);
    ingot_arena *arena = buffer ? make_in_buffer(buffer, bytes, &options) : make_growing(&options);
    if (options.parent)
        unlock(options.parent);
    return arena;
}

ingot_arena *ingot_arena_create(const ingot_arena_options *options)
{
    return make_arena(NULL, 0, options);
}

ingot_arena *ingot_arena_from_buffer(void *buffer, size_t bytes, const ingot_arena_options *options)
{
    return buffer ? make_arena(buffer, bytes, options) : NULL;
}

/* Waits for an arena's calls, then releases all that it holds. Being a creation itself, this takes
 * turns with other resets, and marks the cleanups as callbacks. */
static void empty_arena(ingot_arena *arena)
{
    arena_call call;

    while (arena->calls)
        os_wait(&arena->root->monitor);
    add_call(&call, arena, arena, NULL);
    unlock(arena);
    clean_up(arena, NULL);
    lock(arena);
    arena->cleanups = NULL;
    heap_empty(&arena->memory, arena->empty);
    remove_call(&call);
}

static ingot_status reset_locked(ingot_arena *top)
{
    for (ingot_arena *each = first_under(top); each; each = next_under(top, each))
        for (arena_call *call = each->calls; call; call = call->next)
            atomic_store(&call->is_cancelled, true);
    if (is_in_callback(top))
        return INGOT_BUSY;

    for (ingot_arena *each = first_under(top); each; each = next_under(top, each)) {
        each->generation++;
        each->resets++;
    }
    for (ingot_arena *each = first_under(top); each; each = next_under(top, each))
        empty_arena(each);
    for (ingot_arena *each = first_under(top); each; each = next_under(top, each))
        each->resets--;
    os_wake_all(&top->root->monitor);
    return INGOT_OK;
}

ingot_status ingot_arena_reset(ingot_arena *arena)
{
    if (!arena)
        return INGOT_BAD_ARGUMENT;
    lock(arena);
    ingot_status status = reset_locked(arena);
    unlock(arena);
    return status;
}

static void disown(ingot_arena *arena)
{
    ingot_arena **link = &arena->parent->first_child;

    while (*link != arena)
        link = &(*link)->next_sibling;
    *link = arena->next_sibling;
    free_arena(arena);
}

void ingot_arena_destroy(ingot_arena *arena)
{
    if (!arena)
        return;

    ingot_arena *root = arena->root;
    lock(root);
    bool is_idle = reset_locked(arena) == INGOT_OK && wait_for_resets(arena);
    while (is_idle && arena->first_child)
        disown(first_under(arena));
    if (is_idle && arena != root)
        disown(arena);
    unlock(root);
    if (is_idle && arena == root) {
        os_monitor_destroy(&root->monitor);
        free_arena(root);
    }
}

size_t ingot_arena_used(ingot_arena *arena)
{
    if (!arena)
        return 0;
    lock(arena);
    size_t used = heap_used(&arena->memory);
    unlock(arena);
    return used;
}
