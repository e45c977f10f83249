/* A conversion goes through a batch of the widest elements of the source's kind. */
#include "formats/flat/element.h"

#include <math.h>
#include <string.h>

#include "formats/flat/shape.h"

enum { BATCH = 32 };

typedef union {
    double reals[BATCH];
    int64_t integers[BATCH];
    uint64_t naturals[BATCH];
} batch;

/* A 16-bit float, with a sign, infinities and NaN. */
typedef struct {
    int fraction_bits;
    int bias;
} short_float;

static short_float short_format(ingot_type type)
{
    return type == INGOT_F16 ? (short_float){10, 15} : (short_float){7, 127};
}

/* For an exponent of a normal double. */
static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;

    memcpy(&power, &bits, sizeof power);
    return power;
}

static double decode_short(short_float format, unsigned bits)
{
    unsigned unit = 1u << format.fraction_bits;
    unsigned fraction = bits & (unit - 1);
    int exponent = (int)((bits & 0x7fff) >> format.fraction_bits);
    double size = (exponent ? unit + fraction : 2 * fraction) *
                  power_of_two(exponent - format.bias - format.fraction_bits);

    if (exponent > 2 * format.bias)
        size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static uint16_t encode_short(short_float format, double x)
{
    unsigned infinity = (unsigned)(2 * format.bias + 1) << format.fraction_bits;
    uint64_t bits;

    memcpy(&bits, &x, sizeof bits);

    unsigned sign = (unsigned)(bits >> 48) & 0x8000;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    if (isnan(x))
        return (uint16_t)(sign | infinity | 1u << (format.fraction_bits - 1));
    if (exponent > format.bias)
        return (uint16_t)(sign | infinity);
    if (exponent < 1 - format.bias)
        exponent = 1 - format.bias;

    /* The leading 1, and a carry from rounding, both add to the exponent's field. */
    unsigned units = (unsigned)rint(fabs(x) * power_of_two(format.fraction_bits - exponent));
    return (uint16_t)(sign |
                      (((unsigned)(exponent + format.bias - 1) << format.fraction_bits) + units));
}

#define EACH(statement)                \
    for (size_t i = 0; i < count; i++) \
        (statement);                   \
    break

static void load(ingot_type type, const void *from, batch *to, size_t count)
{
    switch (type) {
    case INGOT_F32:
        EACH(to->reals[i] = ((const float *)from)[i]);
    case INGOT_F16:
    case INGOT_BF16:
        EACH(to->reals[i] = decode_short(short_format(type), ((const uint16_t *)from)[i]));
    case INGOT_I8:
        EACH(to->integers[i] = (int64_t)((const int8_t *)from)[i]);
    case INGOT_U8:
        EACH(to->integers[i] = ((const uint8_t *)from)[i]);
    case INGOT_I16:
        EACH(to->integers[i] = ((const int16_t *)from)[i]);
    case INGOT_U16:
        EACH(to->integers[i] = ((const uint16_t *)from)[i]);
    case INGOT_I32:
        EACH(to->integers[i] = ((const int32_t *)from)[i]);
    case INGOT_U32:
        EACH(to->integers[i] = ((const uint32_t *)from)[i]);
    case INGOT_BOOL:
        EACH(to->integers[i] = ((const uint8_t *)from)[i] != 0);
    default:
        memcpy(to, from, count * sizeof(uint64_t));
    }
}

static void store(ingot_type type, const batch *from, void *to, size_t count)
{
    switch (type) {
    case INGOT_F32:
        EACH(((float *)to)[i] = (float)from->reals[i]);
    case INGOT_F16:
    case INGOT_BF16:
        EACH(((uint16_t *)to)[i] = encode_short(short_format(type), from->reals[i]));
    case INGOT_I8:
    case INGOT_U8:
        EACH(((uint8_t *)to)[i] = (uint8_t)from->naturals[i]);
    case INGOT_I16:
    case INGOT_U16:
        EACH(((uint16_t *)to)[i] = (uint16_t)from->naturals[i]);
    case INGOT_I32:
    case INGOT_U32:
        EACH(((uint32_t *)to)[i] = (uint32_t)from->naturals[i]);
    case INGOT_BOOL:
        EACH(((uint8_t *)to)[i] = from->naturals[i] != 0);
    default:
        memcpy(to, from, count * sizeof(uint64_t));
    }
}

static uint64_t truncate_real(double x, ingot_type type)
{
    if (type == INGOT_BOOL)
        return x != 0;
    if (isnan(x))
        return 0;
    if (x >= 0x1p63 && type == INGOT_U64)
        return x < 0x1p64 ? (uint64_t)x : UINT64_MAX;
    return (uint64_t)(x >= 0x1p63 ? INT64_MAX : x < -0x1p63 ? INT64_MIN : (int64_t)x);
}

/* On the way to a narrower float, the bits that a double would round away are kept as one, so that
 * the number is rounded only once. */
static double integer_to_real(uint64_t bits, bool is_signed, ingot_type type)
{
    const uint64_t excess = 0x7ff;
    bool is_negative = is_signed && bits >> 63;
    uint64_t size = is_negative ? 0 - bits : bits;

    if (type != INGOT_F64 && size >> 53 && size & excess)
        size = (size & ~excess) | (excess + 1);
    return is_negative ? -(double)size : (double)size;
}

void elements_convert(ingot_type from_type, const void *from, ingot_type to_type, void *to,
                      size_t count)
{
    bool is_real = type_is_float(from_type);
    bool changes_kind = is_real != type_is_float(to_type);
    batch wide = {{0}};

    for (size_t done = 0; done < count; done += BATCH) {
        size_t length = size_min(count - done, BATCH);

        load(from_type, (const char *)from + type_bytes(from_type, done), &wide, length);
        for (size_t i = 0; i < length && changes_kind; i++) {
            if (is_real)
                wide.naturals[i] = truncate_real(wide.reals[i], to_type);
            else
                wide.reals[i] = integer_to_real(wide.naturals[i], from_type != INGOT_U64, to_type);
        }
        store(to_type, &wide, (char *)to + type_bytes(to_type, done), length);
    }
}

double element_value(ingot_type type, const void *data, size_t index)
{
    double value = 0;

    elements_convert(type, (const char *)data + type_bytes(type, index), INGOT_F64, &value, 1);
    return value;
}
