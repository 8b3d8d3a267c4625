/* Convolves rows of floats with even taps in one kernel, which reads and writes each only once.
 *
 * A row is a polynomial. For n samples or fewer, a product modulo z^n - i has the convolution's
 * first n values as its real parts, and the n before them, negated, as its imaginary parts. The
 * modulus splits down a binary tree: z^2m - r into z^m - sqrt(r) and z^m + sqrt(r). At the leaves
 * the product is one of numbers, in which that of even taps is real. */
#include "ramp.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/text.h"
#include "GPU/Raw/raw.h"
#include "ramp_groups_text.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

enum { GROUP = 256, HELD = 8 }; /* as in ramp_groups.cl */
_Static_assert(VP_RAMP_GROUP_COLUMNS == GROUP * HELD, "a work-group holds at least a row");

typedef struct number {
    double re, im;
} number;

/* Node k's children are 2k and 2k + 1, and its root is that of its r. The table has the roots, as
 * pairs, and then the gain at each leaf. `work` has room for 2 * length. */
static void fill_table(const vp_ramp_rows *rows, size_t length, number *work, float *table)
{
    number *roots = work, *taps = work + length;
    roots[1] = (number){M_SQRT1_2, M_SQRT1_2};
    for (size_t k = 1; k < length / 2; k++) {
        const double angle = atan2(roots[k].im, roots[k].re) / 2;
        roots[2 * k] = (number){cos(angle), sin(angle)};
        roots[2 * k + 1] = (number){-roots[2 * k].im, roots[2 * k].re};
    }
    for (size_t i = 0; i < length; i++) taps[i].re = vp_ramp_tap(rows->window, (double)i);
    for (size_t i = 1; i < length; i++) taps[i].im = -taps[length - i].re;
    for (size_t node = 1, half = length / 2; half > 0; half /= 2)
        for (number *low = taps; low < taps + length; low += half, node++)
            for (size_t i = 0; i < half; i++, low++) {
                const number root = roots[node], high = low[half],
                             turned = {high.re * root.re - high.im * root.im,
                                       high.re * root.im + high.im * root.re};
                low[half] = (number){low->re - turned.re, low->im - turned.im};
                *low = (number){low->re + turned.re, low->im + turned.im};
            }
    for (size_t i = 0; i < length; i++) {
        table[2 * i] = (float)roots[i].re;
        table[2 * i + 1] = (float)roots[i].im;
        table[2 * length + i] = (float)(taps[i].re / (double)length);
    }
}

vp_status vp_ramp_in_groups(vp_job *job, const vp_ramp_rows *rows)
{
    int bits = 3;
    while (1 << bits < rows->columns) bits++;
    const size_t length = (size_t)1 << bits, bytes = 3 * length * sizeof(float);
    number *work = calloc(2 * length, sizeof *work);
    float *table = malloc(bytes);
    const vp_info *info = &job->filter->info;
    vp_string text = {0};
    if (vp_device_specialises(job->device, 8 * info->size[0] * info->size[1] * info->size[2]))
        vp_string_add(&text, "#define BITS %d\n#define CHANNELS %d\n#define WRAPS %d\n", bits,
                      info->components, rows->start > 0);
    vp_string_add(&text, "%s", vp_ramp_groups_text);
    vp_status status = work && table && !text.failed ? VP_OK : vp_fail_memory();
    if (work && table && !text.failed) {
        fill_table(rows, length, work, table);
        const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                         VP_BIND_OUTPUT("out"),
                                         VP_BIND_DATA("table", table, bytes),
                                         VP_BIND_INTEGER("bits", bits),
                                         VP_BIND_INTEGER("lines", rows->lines),
                                         VP_BIND_INTEGER("start", rows->start),
                                         VP_BIND_INTEGER("least", rows->least),
                                         VP_BIND_INTEGER("end", rows->end),
                                         {0}};
        status = vp_run_opencl(
            job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text.text), .arguments = arguments,
                                     .items = {(size_t)rows->lines * length / HELD},
                                     .group = {GROUP}, .contracts = true});
    }
    free(text.text);
    free(work);
    free(table);
    return status;
}
