/* The OpenCL back end, as Core sees it. */
#ifndef VP_GPU_BACKEND_H
#define VP_GPU_BACKEND_H

#include "Core/device.h"

extern const vp_backend vp_opencl_backend;

#endif
