/* Makes sorted.cl fit the 32 KiB of local memory that OpenCL promises. */
#define LOCAL_ENTRIES 2048
