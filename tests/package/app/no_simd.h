/* A configuration file. */
#define INGOT_NO_SIMD
