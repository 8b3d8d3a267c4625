/* Puts a task's tables on the device. Small ones stay there, since the next tile or update is
 * likely to want the same again. */
#include "GPU/launch.h"

#include "Core/checked.h"

#include <stdlib.h>
#include <string.h>

static size_t table_bytes(const vp_task *task, const vp_call *call)
{
    return call->table_count * vp_type_size(call == &task->call ? task->work : task->fused_work);
}

/* Lays out the task's table, then the fused calls, then their tables, and returns the bytes in
 * all. With a NULL `out` it only counts. */
static size_t pack(vp_gpu_launch *launch, char *out)
{
    const vp_task *task = launch->task;
    size_t end = table_bytes(task, &task->call);
    if (out && end > 0) memcpy(out, task->call.table, end);
    launch->fused_bytes = (size_t)vp_round_up((int64_t)end, 16);
    end = launch->fused_bytes + (size_t)task->fused_count * sizeof(vp_fused_call);
    for (int i = 0; i < task->fused_count; i++) {
        const vp_call *call = &task->fused[i].call;
        vp_fused_call packed = {.table_bytes = (vp_i64)end};
        _Static_assert(sizeof packed.args == sizeof call->args, "frame.h must agree with device.h");
        memcpy(packed.integers, call->integers, sizeof packed.integers);
        memcpy(packed.args, call->args, sizeof packed.args);
        if (out)
            memcpy(out + launch->fused_bytes + (size_t)i * sizeof packed, &packed, sizeof packed);
        if (out && call->table) memcpy(out + end, call->table, table_bytes(task, call));
        end += table_bytes(task, call);
    }
    return end;
}

/* Takes `packed` over. */
static vp_status send(vp_gpu *gpu, vp_gpu_buffer *to, char *packed, size_t bytes)
{
    vp_command command = {VP_COMPUTE, {to}};
    command.pending.memory = packed;
    vp_command_begin(gpu, &command);
    cl_int code = clEnqueueWriteBuffer(command.queue, to->memory, CL_FALSE, 0, bytes, packed,
                                       VP_EVENTS(command));
    return vp_command_end(gpu, &command, "clEnqueueWriteBuffer", code);
}

/* The kept table with this content, or else the one to replace. */
static vp_kept_table *find_kept(vp_gpu *gpu, const char *packed, size_t bytes, bool *found)
{
    for (vp_kept_table *kept = gpu->tables; kept < gpu->tables + VP_KEPT_TABLES; kept++)
        if ((*found = kept->bytes == bytes && memcmp(kept->content, packed, bytes) == 0))
            return kept;
    vp_kept_table *oldest = gpu->tables;
    for (vp_kept_table *kept = gpu->tables; kept < gpu->tables + VP_KEPT_TABLES; kept++)
        if (kept->used < oldest->used) oldest = kept;
    return oldest;
}

static vp_status keep(vp_gpu_launch *launch, char *packed, size_t bytes)
{
    vp_gpu *gpu = launch->gpu;
    bool found = false;
    vp_kept_table *kept = find_kept(gpu, packed, bytes, &found);
    kept->used = ++gpu->table_uses;
    launch->table = &kept->buffer;
    cl_int code = CL_SUCCESS;
    if (!kept->buffer.memory)
        kept->buffer.memory =
            clCreateBuffer(gpu->context, CL_MEM_READ_ONLY, sizeof kept->content, NULL, &code);
    if (found || code != CL_SUCCESS) {
        free(packed);
        return vp_gpu_check(gpu, "clCreateBuffer", code);
    }
    memcpy(kept->content, packed, bytes);
    vp_status status = send(gpu, &kept->buffer, packed, bytes);
    kept->bytes = status == VP_OK ? bytes : 0;
    return status;
}

vp_status vp_gpu_send_tables(vp_gpu_launch *launch, vp_buffer *taken)
{
    vp_gpu *gpu = launch->gpu;
    size_t bytes = pack(launch, NULL);
    if (bytes == 0) return VP_OK;
    char *packed = calloc(bytes, 1);
    if (!packed) return vp_fail_memory();
    pack(launch, packed);
    if (bytes <= sizeof gpu->tables->content) return keep(launch, packed, bytes);
    vp_status status = vp_pool_take(&gpu->base.pool, bytes, taken);
    launch->table = taken->memory;
    if (status == VP_OK) return send(gpu, launch->table, packed, bytes);
    free(packed);
    return status;
}

void vp_gpu_free_tables(vp_gpu *gpu)
{
    for (int i = 0; i < VP_KEPT_TABLES; i++)
        if (gpu->tables[i].buffer.memory) clReleaseMemObject(gpu->tables[i].buffer.memory);
}
