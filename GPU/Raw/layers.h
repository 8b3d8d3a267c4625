/* An array of 2D OpenCL images, which one kernel of a job writes and the next ones sample. */
#ifndef VP_GPU_RAW_LAYERS_H
#define VP_GPU_RAW_LAYERS_H

#include "GPU/Raw/raw.h"

typedef struct vp_layers_format {
    bool is_half; /* otherwise float */
    int channels; /* 1, 2 or 4 */
} vp_layers_format;

typedef struct vp_layers {
    cl_mem memory;
    size_t bytes;
} vp_layers;

/* For an image2d_array_t parameter. Only the compute queue uses it, which keeps the order. */
#define VP_BIND_LAYERS(name, layers) VP_BIND_DATA(name, &(layers)->memory, sizeof(cl_mem))

/* Gives the largest width, height and number of layers, and adds channels to `format` if the
 * device lacks it as it is. False if the device has no such images. */
bool vp_layers_limits(const vp_gpu *gpu, vp_layers_format *format, int64_t most[3]);

/* It counts against the device's budget, and starts undefined. Start from {0}. */
vp_status vp_layers_new(vp_gpu *gpu, vp_layers_format format, const int64_t size[3],
                        vp_layers *layers);
/* Waits for the device's kernels, unless there is nothing to free. */
void vp_layers_free(vp_gpu *gpu, vp_layers *layers);

#endif
