/* The one file that knows utf8proc. */
#include "formats/hub/tokenizer/unicode.h"

#include "formats/base/sizes.h"
#include "formats/flat/text/tokenizer_layout.h"

#ifdef INGOT_UTF8PROC

#include <string.h>
#include <utf8proc.h>

bool unicode_is_available(void)
{
    return true;
}

point_facts unicode_facts(uint32_t point)
{
    static const uint8_t clusters[] = {
        [UTF8PROC_BOUNDCLASS_CR] = CLUSTER_CR,
        [UTF8PROC_BOUNDCLASS_LF] = CLUSTER_LF,
        [UTF8PROC_BOUNDCLASS_CONTROL] = CLUSTER_CONTROL,
        [UTF8PROC_BOUNDCLASS_EXTEND] = CLUSTER_EXTEND,
        [UTF8PROC_BOUNDCLASS_ZWJ] = CLUSTER_JOINER,
        [UTF8PROC_BOUNDCLASS_SPACINGMARK] = CLUSTER_SPACING_MARK,
        [UTF8PROC_BOUNDCLASS_PREPEND] = CLUSTER_PREPEND,
        [UTF8PROC_BOUNDCLASS_L] = CLUSTER_L,
        [UTF8PROC_BOUNDCLASS_V] = CLUSTER_V,
        [UTF8PROC_BOUNDCLASS_T] = CLUSTER_T,
        [UTF8PROC_BOUNDCLASS_LV] = CLUSTER_LV,
        [UTF8PROC_BOUNDCLASS_LVT] = CLUSTER_LVT,
        [UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC] = CLUSTER_PICTURE,
    };
    const utf8proc_property_t *property = utf8proc_get_property((int32_t)point);
    size_t bound = property->boundclass;

    return (point_facts){utf8proc_category_string((int32_t)point),
                         (uint16_t)property->combining_class,
                         bound < COUNT_OF(clusters) ? clusters[bound] : CLUSTER_OTHER};
}

uint32_t unicode_lowercase(uint32_t point)
{
    return (uint32_t)utf8proc_tolower((int32_t)point);
}

size_t unicode_decompose(uint32_t point, bool for_compatibility, uint32_t *parts)
{
    utf8proc_option_t options = UTF8PROC_DECOMPOSE | (for_compatibility ? UTF8PROC_COMPAT : 0);
    utf8proc_ssize_t count = utf8proc_decompose_char((int32_t)point, (int32_t *)parts,
                                                     UNICODE_MOST_PARTS, options, NULL);

    return size_min((size_t)count, UNICODE_MOST_PARTS);
}

uint32_t unicode_compose(const uint32_t *parts, size_t count)
{
    int32_t points[UNICODE_MOST_PARTS];

    memcpy(points, parts, count * sizeof *parts);
    return utf8proc_normalize_utf32(points, (utf8proc_ssize_t)count,
                                    UTF8PROC_COMPOSE | UTF8PROC_STABLE) == 1
               ? (uint32_t)points[0]
               : 0;
}

#else

bool unicode_is_available(void)
{
    return false;
}

point_facts unicode_facts(uint32_t point)
{
    (void)point;
    return (point_facts){"Cn", 0, CLUSTER_OTHER};
}

uint32_t unicode_lowercase(uint32_t point)
{
    return point;
}

size_t unicode_decompose(uint32_t point, bool for_compatibility, uint32_t *parts)
{
    (void)for_compatibility;
    parts[0] = point;
    return 1;
}

uint32_t unicode_compose(const uint32_t *parts, size_t count)
{
    return count == 1 ? parts[0] : 0;
}

#endif
