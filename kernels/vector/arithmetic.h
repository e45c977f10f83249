/* Elementwise arithmetic. */

enum { FEW_ELEMENTS = 4 }; /* faster as scalars than as a partial vector, with the same bits */

VECTOR_INLINE vector combine_vectors(arithmetic_kind kind, vector a, vector b)
{
    switch (kind) {
    case ARITHMETIC_ADD:
        return add(a, b);
    case ARITHMETIC_SUBTRACT:
        return subtract(a, b);
    case ARITHMETIC_MULTIPLY:
        return multiply(a, b);
    case ARITHMETIC_DIVIDE:
        return divide(a, b);
    case ARITHMETIC_MINIMUM:
        return nan_or(a, lesser(a, b));
    case ARITHMETIC_PRELU:
        return if_less(a, splat(0), multiply(a, b), a);
    default:
        return nan_or(a, greater(a, b));
    }
}

VECTOR_INLINE vector load_operand(operand_f32 operand, size_t at, size_t left)
{
    return operand.repeats ? splat(*operand.data) : load_some(operand.data + at, left);
}

VECTOR_INLINE void combine_all(arithmetic_kind kind, operand_f32 a, operand_f32 b, float *y,
                               size_t count)
{
    size_t i = 0;

    for (; count - i >= LANES; i += LANES)
        store(y + i, combine_vectors(kind, load_operand(a, i, LANES), load_operand(b, i, LANES)));

    size_t left = count - i;
    if (left)
        store_some(y + i, combine_vectors(kind, load_operand(a, i, left), load_operand(b, i, left)),
                   left);
}

VECTOR_TARGET static void arithmetic_f32(arithmetic_kind kind, operand_f32 a, operand_f32 b,
                                         float *y, size_t count)
{
    if (count <= FEW_ELEMENTS) {
        portable_arithmetic_f32(kind, a, b, y, count);
        return;
    }
    /* Unrolled, this is a switch with a loop of its own for each kind. */
    UNROLL
    for (int each = 0; each < ARITHMETIC_COUNT; each++)
        if (kind == (arithmetic_kind)each)
            combine_all((arithmetic_kind)each, a, b, y, count);
}

VECTOR_TARGET static void clip_f32(float low, float high, const float *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_some(y + i, clamp_vector(load_some(x + i, count - i), splat(low), splat(high)),
                   count - i);
}
