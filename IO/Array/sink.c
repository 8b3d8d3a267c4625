/* Appending bytes to a file. */
#include "IO/Array/sink.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "IO/workers.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 19, BLOCKS_PER_WORKER = 4, MOST_BLOCKS = 64 };

typedef struct vp_sink_block {
    const unsigned char *plain;
    size_t plain_bytes, bytes;
    vp_checksum checksum;
} block;

static vp_status put(vp_sink *sink, const void *data, size_t bytes)
{
    sink->offset += bytes;
    return vp_file_write(sink->file, sink->offset - bytes, data, bytes);
}

static vp_status open_sink(vp_sink *sink, const vp_job *job)
{
    sink->opened = true;
    bool deflates = sink->wrapper != VP_WRAPPER_NONE;
    size_t workers = vp_io_workers(job);
    size_t count =
        deflates ? (size_t)vp_least((int64_t)workers * BLOCKS_PER_WORKER, MOST_BLOCKS) : 1;
    sink->held = malloc(count * BLOCK_BYTES);
    sink->blocks = calloc(count, sizeof(block));
    sink->scratch = calloc(count, sizeof(void *));
    if (deflates) sink->deflated = malloc(count * vp_deflate_bound(BLOCK_BYTES));
    if (!sink->held || !sink->blocks || !sink->scratch || (deflates && !sink->deflated))
        return vp_fail_memory();
    sink->capacity = count;
    unsigned char opening[VP_DEFLATE_FRAME_BYTES];
    return deflates ? put(sink, opening, vp_deflate_open(sink->wrapper, opening, &sink->checksum))
                    : VP_OK;
}

static vp_status deflate_block(void *user, size_t item, int worker)
{
    (void)worker;
    const vp_sink *sink = user;
    block *own = &sink->blocks[item];
    return vp_deflate_block(sink->wrapper, &sink->scratch[item], own->plain, own->plain_bytes,
                            sink->deflated + item * vp_deflate_bound(BLOCK_BYTES), &own->bytes,
                            &own->checksum);
}

/* Takes at most `capacity` blocks. */
static vp_status store(vp_sink *sink, vp_job *job, const unsigned char *data, size_t bytes)
{
    if (sink->wrapper == VP_WRAPPER_NONE) return put(sink, data, bytes);
    size_t count = 0;
    for (size_t at = 0; at < bytes; at += BLOCK_BYTES)
        sink->blocks[count++] =
            (block){data + at, (size_t)vp_least((int64_t)(bytes - at), BLOCK_BYTES)};
    vp_status status = vp_io_parallel(job, count, deflate_block, sink);
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        vp_checksum_append(sink->wrapper, &sink->checksum, &sink->blocks[i].checksum);
        status =
            put(sink, sink->deflated + i * vp_deflate_bound(BLOCK_BYTES), sink->blocks[i].bytes);
    }
    return status;
}

vp_status vp_sink_add(vp_sink *sink, vp_job *job, const void *data, size_t bytes)
{
    vp_status status = sink->opened ? VP_OK : open_sink(sink, job);
    size_t batch_bytes = sink->capacity * BLOCK_BYTES;
    for (size_t done = 0, some = 0; done < bytes && status == VP_OK; done += some) {
        const unsigned char *next = (const unsigned char *)data + done;
        some = (size_t)vp_least((int64_t)(bytes - done), (int64_t)(batch_bytes - sink->held_bytes));
        if (some == batch_bytes) {
            status = store(sink, job, next, some);
            continue;
        }
        memcpy(sink->held + sink->held_bytes, next, some);
        sink->held_bytes = (sink->held_bytes + some) % batch_bytes;
        if (sink->held_bytes == 0) status = store(sink, job, sink->held, batch_bytes);
    }
    return status;
}

vp_status vp_sink_close(vp_sink *sink, vp_job *job)
{
    vp_status status = store(sink, job, sink->held, sink->held_bytes);
    if (status != VP_OK || sink->wrapper == VP_WRAPPER_NONE) return status;
    unsigned char closing[VP_DEFLATE_FRAME_BYTES];
    return put(sink, closing, vp_deflate_close(sink->wrapper, closing, &sink->checksum));
}

void vp_sink_free(vp_sink *sink)
{
    for (size_t i = 0; i < sink->capacity; i++) free(sink->scratch[i]);
    free(sink->scratch);
    free(sink->blocks);
    free(sink->held);
    free(sink->deflated);
}
