/* Finds the OpenCL devices, GPUs first, and says what to install if there are none. */
#include "GPU/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16 };

static bool describe(vp_gpu_model *model, vp_device_info *info)
{
    cl_bool available = CL_FALSE, compiler = CL_FALSE;
    cl_uint units = 0;
    cl_ulong memory = 0, buffer = 0;
    cl_device_fp_config doubles = 0;
    const cl_device_fp_config exact = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    char platform[200] = "", version[200] = "";
    const struct {
        cl_device_info name;
        size_t bytes;
        void *value;
    } queries[] = {
        {CL_DEVICE_TYPE, sizeof model->type, &model->type},
        {CL_DEVICE_NAME, sizeof model->name - 1, model->name},
        {CL_DRIVER_VERSION, sizeof version - 1, version},
        {CL_DEVICE_AVAILABLE, sizeof available, &available},
        {CL_DEVICE_COMPILER_AVAILABLE, sizeof compiler, &compiler},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof buffer, &buffer},
        {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles},
        {CL_DEVICE_SINGLE_FP_CONFIG, sizeof model->floats, &model->floats},
    };
    /* What a driver will not tell stays 0. */
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        clGetDeviceInfo(model->id, queries[i].name, queries[i].bytes, queries[i].value, NULL);
    clGetPlatformInfo(model->platform, CL_PLATFORM_NAME, sizeof platform - 1, platform, NULL);
    snprintf(model->driver, sizeof model->driver, "%s %s", platform, version);
    const char *kind = model->type & CL_DEVICE_TYPE_GPU   ? "gpu"
                       : model->type & CL_DEVICE_TYPE_CPU ? "cpu"
                                                          : "accelerator";
    *info = (vp_device_info){model->label,
                             kind,
                             model->name,
                             model->driver,
                             (int)units,
                             doubles != 0,
                             (model->floats & exact) == exact,
                             memory,
                             buffer};
    return available && compiler && memory > 0 && buffer > 0;
}

static void add_devices(vp_gpu_survey *survey, cl_platform_id platform, bool gpus)
{
    cl_device_id ids[VP_MAX_DEVICES];
    cl_uint count = 0;
    /* One broken driver must not hide the others' devices. */
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, VP_MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < VP_MAX_DEVICES && survey->base.count < VP_MAX_DEVICES;
         i++) {
        size_t place = survey->base.count;
        vp_gpu_model *model = &survey->models[place];
        *model = (vp_gpu_model){.platform = platform, .id = ids[i]};
        snprintf(model->label, sizeof model->label, "opencl:%zu", place);
        if (describe(model, &survey->base.devices[place]) &&
            ((model->type & CL_DEVICE_TYPE_GPU) != 0) == gpus)
            survey->base.count++;
    }
}

static void advise(vp_gpu_survey *survey, cl_uint platforms)
{
    survey->base.advice = survey->advice;
    if (survey->base.count > 0 && survey->models[0].type & CL_DEVICE_TYPE_GPU) return;
    const char *driver =
        access("/dev/nvidiactl", F_OK) == 0
            ? "NVIDIA's driver is loaded, but OpenCL does not see it: install nvidia-opencl-icd, "
              "or "
              "put the line libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd."
            : "To use a GPU, install its OpenCL driver; on Debian or Ubuntu that is "
              "nvidia-opencl-icd, intel-opencl-icd or, for AMD, rocm-opencl-icd or "
              "mesa-opencl-icd.";
    snprintf(survey->advice, sizeof survey->advice,
             "%s %s%s Every built-in filter also runs as native code, on the device 'cpu'.",
             platforms == 0 ? "No OpenCL platform is installed." : "OpenCL finds no GPU.", driver,
             survey->base.count == 0 ? " To try OpenCL without one, install pocl-opencl-icd." : "");
}

vp_status vp_gpu_survey_new(vp_survey **survey)
{
    vp_gpu_survey *made = calloc(1, sizeof *made);
    if (!made) return vp_fail_memory();
    made->models = calloc(VP_MAX_DEVICES, sizeof *made->models);
    made->base.devices = calloc(VP_MAX_DEVICES, sizeof *made->base.devices);
    if (!made->models || !made->base.devices) {
        vp_gpu_survey_free(&made->base);
        return vp_fail_memory();
    }
    /* Some drivers do not survive being started by two threads at once. */
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting);
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS) count = 0;
    if (count > MOST_PLATFORMS) count = MOST_PLATFORMS;
    for (cl_uint i = 0; i < count; i++) add_devices(made, platforms[i], true);
    for (cl_uint i = 0; i < count; i++) add_devices(made, platforms[i], false);
    pthread_mutex_unlock(&starting);
    advise(made, count);
    *survey = &made->base;
    return VP_OK;
}

void vp_gpu_survey_free(vp_survey *survey)
{
    free(((vp_gpu_survey *)survey)->models);
    free(survey->devices);
    free(survey);
}
