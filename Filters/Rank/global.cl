/* Makes sorted.cl, which follows, work in global memory. */
#define IN_GLOBAL_MEMORY
