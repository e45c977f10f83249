/* The part of the pass `functions` that recognizes layer norm and RMS norm. */
#ifndef INGOT_FUSE_NORMS_H
#define INGOT_FUSE_NORMS_H

#include "formats/graph/rewrite.h"

/* For a node whose output is f32. */
rewrite_rule fuse_norms;

#endif
