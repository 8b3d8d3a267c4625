/* Makes the kernel file that follows work in global memory. */
#define IN_GLOBAL_MEMORY
