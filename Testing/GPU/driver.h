/* Stands between the library and the OpenCL loader, to make the real device seem to be another. */
#ifndef VP_TESTING_GPU_DRIVER_H
#define VP_TESTING_GPU_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

extern struct driver {
    bool started; /* someone has asked for the platforms */
    bool no_platform, no_doubles, no_context;
    int contexts; /* how many have been asked for */
    enum { AS_IT_IS, AS_GPU, AS_CPU } kind;
    unsigned units;      /* compute units; 0 leaves them alone */
    size_t memory_bytes; /* that it claims; 0 leaves that alone */
    size_t most_items;   /* in a work-group; 0 leaves it alone */
    size_t most_bytes;   /* in a device's buffer, whatever it claims; 0 for no limit */
    size_t
        free_bytes; /* kernels are refused with `refusal` while buffers take more; 0 for no limit */
    int refusal;
    int events_until_fault; /* the command of that many events from now has failed; 0 for none */
    bool no_images, only_rgba;
    size_t most_texels[3]; /* an image array's width, height and layers; 0 leaves one alone */
    int images;            /* how many have been made */
    const char *version;   /* of OpenCL; NULL leaves it alone */
    bool is_big_endian;
} driver;

#endif
