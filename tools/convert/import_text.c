/* The way to the importer of embedders. Nothing else in the library refers to it. */
#include "formats/hub/embedder/embedder.h"
#include "tools/convert/ingot_convert.h"

const ingot_importer *ingot_text_importer(void)
{
    return &hub_text_importer;
}
