/* Transformers' image processors and feature extractors. A file of settings means what its class
 * makes of it: the class decides which keys count, their defaults, and what "size" is. */
#ifndef INGOT_MEDIA_PROCESSOR_CLASSES_H
#define INGOT_MEDIA_PROCESSOR_CLASSES_H

#include "formats/hub/media/processor_file.h"

/* What "size" means if it is one number, or "shortest_edge". */
typedef enum {
    SIZE_OF_SQUARE,       /* both sides; the class takes no "shortest_edge" */
    SIZE_OF_SHORTER_SIDE, /* the picture keeps its proportions */
    SIZE_AS_WRITTEN,      /* a number is a square, and an edge is that edge */
    SIZE_OF_DETR,         /* the shorter side, with a limit to the longer */
    SIZE_OF_CONVNEXT,     /* the crop, after resizing to "crop_pct" more; from 384 on, a square */
    SIZE_OF_LEVIT,        /* 7/8 of the shorter side */
    SIZE_OF_POOLFORMER,   /* "crop_pct" of the shorter side */
} size_meaning;

/* The lists are as in known_keys.h. */
typedef struct {
    const char *name;     /* without "ImageProcessor" or "FeatureExtractor" */
    const char *models;   /* the values of "model_type" that stand for it */
    const char *keys;     /* that are obeyed, or harmless */
    const char *switches; /* that are on by default */
    size_meaning sizes;
    uint32_t size; /* this and the rest are defaults; a sound's size is its rate */
    uint32_t crop_size;
    uint32_t filter;
    const channel_statistics *statistics;
    float scale; /* 0 for 1/255 */
    bool is_for_sound;
    const char *unsupported; /* a step that no recipe can hold; the row then has only its names */
} processor_class;

/* By a class's whole name, or by a "model_type". NULL if it has not been checked. */
const processor_class *processor_class_named(json_text name);
const processor_class *processor_class_of_model(json_text model_type);

/* For settings that have no class, and so no defaults: they mean what they say. */
extern const processor_class plain_picture_class;
extern const processor_class plain_sound_class;

#endif
