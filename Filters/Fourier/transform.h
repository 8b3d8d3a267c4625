/* Fourier transforms for filters: pocketfft on the host, and VkFFT on a device. The forward
 * transform has the negative exponent, and neither direction is scaled. On the host the bits are
 * the same for any vector level, threads and batch. A device transforms real lines in pairs, so
 * there a NaN may reach the line beside its own. */
#ifndef VP_FILTERS_FOURIER_TRANSFORM_H
#define VP_FILTERS_FOURIER_TRANSFORM_H

#include "Core/pool.h"
#include "GPU/fft.h"
#include "lines.h"

/* Transforms an array in place, on the job's device. `data` is a vp_scratch if the job
 * vp_job_is_opencl(), and otherwise host memory. On a device each new shape costs a compilation. */
vp_status vp_fft_run(vp_job *job, const vp_fft_shape *shape, bool inverse, void *data);

/* The least number from `least` on whose only prime factors are 2, 3 and 5. */
int64_t vp_fft_good_size(int64_t least);

/* ---- For host code that transforms many arrays, or one that is not packed ---- */

/* In place of a worker's number: all of the job's threads. Only `generate` itself may pass it. */
enum { VP_ALL_WORKERS = -1 };

/* vp_job_parallel(), or a plain loop for a worker that is inside it already. */
vp_status vp_share_out(vp_job *job, int worker, size_t count, vp_work_callback *work, void *user);

typedef struct vp_host_fft {
    vp_job *job;
    vp_fft_shape shape;
    void *plans[3];
    const vp_line_loops *loops[3];
    vp_buffer work;
    size_t worker_bytes;
} vp_host_fft;

/* Close it after a failure too. */
vp_status vp_host_fft_open(vp_job *job, const vp_fft_shape *shape, vp_host_fft *fft);
void vp_host_fft_close(vp_host_fft *fft);

vp_status vp_host_fft_in_place(const vp_host_fft *fft, int worker, bool inverse, void *data);
/* For a complex shape. The views have its size and type. `from` may have one component, if x is
 * transformed. */
vp_status vp_host_fft_between(const vp_host_fft *fft, bool inverse, double scale, const vp_view *to,
                              const vp_view *from);

#endif
