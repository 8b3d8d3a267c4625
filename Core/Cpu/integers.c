/* Point tasks that need no floats: copies, and kernels that are compiled for u8 and u16 too. Such a
 * kernel gives what it would give in f32, saturated to the type. */
#include "Core/Cpu/sweep.h"

#include "identity.kernels.h"

#include <string.h>

/* The narrowest of u8 and u16 that holds both types, or VP_TYPE_NONE. */
static vp_type widen(vp_type so_far, vp_type type)
{
    if (!so_far || (type != VP_U8 && type != VP_U16)) return VP_TYPE_NONE;
    return type == VP_U16 ? type : so_far;
}

static bool can_work_in(const vp_call *call, vp_type type, vp_simd level)
{
    const vp_engine_kernel *kernel = call->kernel;
    if (kernel == &vp_kernel_identity) return true;
    if (kernel->keyed || !kernel->rows[level][type] || call->table_count > 0) return false;
    float args[VP_ARG_COUNT];
    memcpy(args, call->args, sizeof args);
    const float most = type == VP_U8 ? UINT8_MAX : UINT16_MAX;
    for (int i = 0; i < VP_ARG_COUNT; i++)
        if (!(args[i] >= 0 && args[i] <= most) || args[i] != (float)(int)args[i]) return false;
    return true;
}

static void convert_args(vp_call *call, vp_type type)
{
    float args[VP_ARG_COUNT];
    memcpy(args, call->args, sizeof args);
    vp_rows_baseline.convert[type][VP_F32](call->args, args, VP_ARG_COUNT);
}

void vp_task_skip_floats(vp_task *task, vp_simd level)
{
    if (task->call.kernel == &vp_kernel_identity && task->fused_count == 0 &&
        task->in[0].type == task->out.type && task->input_count == 1) {
        task->work = task->out.type;
        return;
    }
    if (task->work != VP_F32 || vp_task_last_work(task) != VP_F32) return;
    vp_type type = widen(VP_U8, task->out.type);
    for (int input = 0; input < task->input_count; input++)
        if (task->in[input].data) type = widen(type, task->in[input].type);
    for (int i = 0; i < task->fused_count; i++) type = widen(type, task->fused[i].before);
    bool can = type && can_work_in(&task->call, type, level);
    for (int i = 0; can && i < task->fused_count; i++)
        can = can_work_in(&task->fused[i].call, type, level);
    if (!can) return;
    task->work = task->fused_work = type;
    convert_args(&task->call, type);
    for (int i = 0; i < task->fused_count; i++) convert_args(&task->fused[i].call, type);
}
