/* What every device needs done to a separable filter's weights. */
#include "Core/weights.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"

int vp_fold_weights(const double *weights, int radius, bool odd, vp_border border, int64_t size,
                    double *folded)
{
    int64_t period = border == VP_BORDER_WRAP      ? size
                     : border == VP_BORDER_REFLECT ? 2 * size
                     : border == VP_BORDER_MIRROR  ? vp_most(1, 2 * size - 2)
                                                   : 0;
    int64_t reach = vp_least(radius, period ? period / 2 : size);
    folded[0] = weights[0];
    for (int64_t k = 1; k <= radius; k++) {
        int64_t place = period ? k % period : vp_least(k, reach);
        bool behind = place > reach;
        if (behind) place = period - place;
        if (place > 0)
            folded[place] += behind && odd ? -weights[k] : weights[k];
        else if (!odd)
            folded[0] += 2 * weights[k];
    }
    return (int)reach;
}

static double entry(const vp_task *task, const void *values, int index)
{
    double value = 0;
    vp_rows_baseline.convert[VP_F64][task->work](
        &value, (const char *)values + (size_t)index * vp_type_size(task->work), 1);
    return value;
}

static double rounded(const vp_task *task, double value)
{
    return task->work == VP_F32 ? (float)value : value;
}

void vp_weigh_border(vp_task *task)
{
    vp_call *call = &task->call;
    double value = entry(task, call->args, VP_ARG_BORDER);
    for (int pass = 1; pass <= 2; pass++) {
        int axis = 2 - pass;
        double pair = rounded(task, value + (task->odd[axis] ? -value : value));
        for (int k = 0; k <= task->radius[axis] && task->weights[axis] >= 0; k++) {
            double term = rounded(task, entry(task, call->table, task->weights[axis] + k) *
                                            (k ? pair : value));
            value = k ? rounded(task, value + term) : term;
        }
        char *place =
            (char *)call->args + (size_t)(VP_ARG_BORDER + pass) * vp_type_size(task->work);
        vp_rows_baseline.convert[task->work][VP_F64](place, &value, 1);
    }
}
