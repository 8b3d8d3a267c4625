/* Finds the OpenCL devices, GPUs first, and says what to install if there are none. */
#include "GPU/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16 };

/* The latest query that a driver has refused for lack of resources, and so may answer later. */
typedef struct trouble {
    const char *call;
    cl_int code;
} trouble;

static bool is_trouble(trouble *latest, const char *call, cl_int code)
{
    if (code != CL_OUT_OF_HOST_MEMORY && code != CL_OUT_OF_RESOURCES) return false;
    *latest = (trouble){call, code};
    return true;
}

/* What the kernels take for granted and the device lacks, or NULL. */
static const char *shortfall(const char *version, const char *profile, const char *extensions,
                             bool is_little_endian)
{
    if (strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0)
        return "OpenCL 1.2";
    if (strcmp(profile, "EMBEDDED_PROFILE") == 0 && !strstr(extensions, "cles_khr_int64"))
        return "64-bit integers";
    return is_little_endian == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
               ? NULL
               : "the host's byte order";
}

static bool describe(vp_gpu_survey *survey, size_t place, trouble *latest)
{
    vp_gpu_model *model = &survey->models[place];
    vp_device_info *info = &survey->base.devices[place];
    cl_bool available = CL_FALSE, compiler = CL_FALSE, is_little_endian = CL_TRUE;
    cl_uint units = 0;
    cl_ulong memory = 0, buffer = 0;
    cl_device_fp_config doubles = 0;
    const cl_device_fp_config exact = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    char platform[200] = "", version[200] = "", standard[200] = "", profile[32] = "";
    char extensions[8192] = "";
    const struct {
        cl_device_info name;
        size_t bytes;
        void *value;
    } queries[] = {
        {CL_DEVICE_TYPE, sizeof model->type, &model->type},
        {CL_DEVICE_NAME, sizeof model->name - 1, model->name},
        {CL_DRIVER_VERSION, sizeof version - 1, version},
        {CL_DEVICE_VERSION, sizeof standard - 1, standard},
        {CL_DEVICE_PROFILE, sizeof profile - 1, profile},
        {CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions},
        {CL_DEVICE_ENDIAN_LITTLE, sizeof is_little_endian, &is_little_endian},
        {CL_DEVICE_AVAILABLE, sizeof available, &available},
        {CL_DEVICE_COMPILER_AVAILABLE, sizeof compiler, &compiler},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof buffer, &buffer},
        {CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles},
        {CL_DEVICE_SINGLE_FP_CONFIG, sizeof model->floats, &model->floats},
    };
    /* What a driver does not know stays 0. */
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (is_trouble(latest, "clGetDeviceInfo",
                       clGetDeviceInfo(model->id, queries[i].name, queries[i].bytes,
                                       queries[i].value, NULL)))
            return false;
    if (is_trouble(latest, "clGetPlatformInfo",
                   clGetPlatformInfo(model->platform, CL_PLATFORM_NAME, sizeof platform - 1,
                                     platform, NULL)))
        return false;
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
    const char *lacks =
        compiler ? shortfall(standard, profile, extensions, is_little_endian) : "a compiler";
    if (lacks && available)
        snprintf(survey->left_out, sizeof survey->left_out, " %s is left out, as it lacks %s.",
                 model->name, lacks);
    return available && !lacks && memory > 0 && buffer > 0;
}

static void add_devices(vp_gpu_survey *survey, cl_platform_id platform, bool gpus, trouble *latest)
{
    cl_device_id ids[VP_MAX_DEVICES];
    cl_uint count = 0;
    /* One broken driver must not hide the others' devices. */
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, VP_MAX_DEVICES, ids, &count);
    if (is_trouble(latest, "clGetDeviceIDs", code) || code != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < VP_MAX_DEVICES && survey->base.count < VP_MAX_DEVICES;
         i++) {
        size_t place = survey->base.count;
        vp_gpu_model *model = &survey->models[place];
        *model = (vp_gpu_model){.platform = platform, .id = ids[i]};
        snprintf(model->label, sizeof model->label, "opencl:%zu", place);
        if (describe(survey, place, latest) && ((model->type & CL_DEVICE_TYPE_GPU) != 0) == gpus)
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
              "or put the line libnvidia-opencl.so.1 in /etc/OpenCL/vendors/nvidia.icd."
            : "To use a GPU, install its OpenCL driver; on Debian or Ubuntu that is "
              "nvidia-opencl-icd, intel-opencl-icd or, for AMD, rocm-opencl-icd or "
              "mesa-opencl-icd.";
    const char *stand_in = platforms == 0
                               ? " To try OpenCL without one, install pocl-opencl-icd."
                               : " To try OpenCL without one, install pocl-opencl-icd; it needs a "
                                 "writable home folder, or one named by POCL_CACHE_DIR.";
    snprintf(survey->advice, sizeof survey->advice,
             "%s%s %s%s Every built-in filter also runs as native code, on the device 'cpu'.",
             platforms == 0 ? "No OpenCL platform is installed." : "OpenCL finds no GPU.",
             survey->left_out, driver, survey->base.count == 0 ? stand_in : "");
}

static trouble find_devices(vp_gpu_survey *survey)
{
    trouble latest = {0};
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (is_trouble(&latest, "clGetPlatformIDs", code) || code != CL_SUCCESS) count = 0;
    if (count > MOST_PLATFORMS) count = MOST_PLATFORMS;
    survey->base.count = 0;
    for (cl_uint i = 0; i < count; i++) add_devices(survey, platforms[i], true, &latest);
    for (cl_uint i = 0; i < count; i++) add_devices(survey, platforms[i], false, &latest);
    advise(survey, count);
    return latest;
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
    trouble latest = find_devices(made);
    if (latest.call) latest = find_devices(made);
    pthread_mutex_unlock(&starting);
    /* With no device to number, nothing stops a later update from asking again. */
    if (latest.call && made->base.count == 0) {
        vp_gpu_survey_free(&made->base);
        return vp_cl_check("OpenCL", latest.call, latest.code);
    }
    *survey = &made->base;
    return VP_OK;
}

void vp_gpu_survey_free(vp_survey *survey)
{
    free(((vp_gpu_survey *)survey)->models);
    free(survey->devices);
    free(survey);
}
