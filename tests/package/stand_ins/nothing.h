/* A configuration file that selects no operator. */
#define INGOT_SELECTIVE 1
