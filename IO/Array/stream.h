/* Reading encoded data by position. Decoders are kept between calls, and copied at long jumps, so
 * that any number of rising sweeps each go on from where they were. */
#ifndef VP_IO_ARRAY_STREAM_H
#define VP_IO_ARRAY_STREAM_H

#include "IO/Array/decoder.h"

typedef struct vp_stream vp_stream;

/* For data at `offset` of a file that should decode to `bytes`. NULL if memory ran out. */
vp_stream *vp_stream_new(const vp_decoder_class *decoder, vp_type type, uint64_t offset,
                         uint64_t bytes);
void vp_stream_free(vp_stream *stream);

/* `job`, which may be NULL, is asked whether to stop. After a failure the stream can only be freed.
 */
vp_status vp_stream_read(vp_stream *stream, const vp_file *file, vp_job *job, uint64_t position,
                         void *out, size_t bytes);
/* Decodes what has not been yet, because the checksum comes last. `surplus` receives the bytes
 * beyond those that are due. */
vp_status vp_stream_verify(vp_stream *stream, const vp_file *file, vp_job *job, uint64_t *surplus);

#endif
