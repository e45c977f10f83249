/* Cameras store a picture as their sensor saw it, with a note of how to turn it. */
#ifndef INGOT_ORIENTATION_H
#define INGOT_ORIENTATION_H

#include "tools/cli/picture/file_bytes.h"
#include "tools/cli/picture/picture.h"

enum { UPRIGHT = 1 };

/* EXIF's number, from 1 to 8. UPRIGHT unless a sound note says otherwise. */
unsigned orientation_of(file_bytes exif);

/* Sets the sides of `upright` and fills it. It must have as many pixels as `stored`. */
void orientation_undo(unsigned orientation, const picture *stored, picture *upright);

#endif
