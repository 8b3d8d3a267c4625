/* The files that hold an array, seen as one run of bytes. */
#include "IO/Array/parts.h"

#include "Core/Files/path.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/grow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An editor may add a line ending. */
enum { HARMLESS_SURPLUS_BYTES = 2 };

vp_status vp_array_new(vp_inspection *found, const vp_layout *layout, int64_t parts, void **reader)
{
    const vp_info *info = &found->info;
    if (vp_info_check(info) != VP_OK) return VP_ERR_FORMAT;
    vp_region whole = vp_info_region(info);
    int64_t samples = vp_region_pixels(&whole) * info->components;
    if (parts < 1 || samples % parts != 0)
        return vp_fail(VP_ERR_FORMAT, "%" PRId64 " data files cannot share %s pixels equally",
                       parts, vp_size_text(info->size).text);
    vp_array *array = *reader = malloc(sizeof *array);
    if (!array) return vp_fail_memory();
    *array = (vp_array){*layout, *info, found->inputs, found->warned,
                        (uint64_t)(samples / parts) * vp_type_size(layout->type)};
    found->reads_any_rows = !layout->decoder;
    if (layout->decoder == &vp_decoder_ascii)
        array->layout.big_endian = !vp_host_is_little_endian();
    return VP_OK;
}

static vp_status skip_lines(const vp_file *file, int64_t lines, uint64_t *offset)
{
    while (lines > 0) {
        char piece[4096];
        size_t bytes = (size_t)vp_least(sizeof piece, (int64_t)(file->bytes - *offset)), at = 0;
        if (bytes == 0)
            return vp_fail(VP_ERR_FORMAT, "the file is truncated: it ends in the lines to skip");
        vp_status status = vp_file_read(file, *offset, piece, bytes);
        if (status != VP_OK) return status;
        while (at < bytes && lines > 0) lines -= piece[at++] == '\n';
        *offset += at;
    }
    return VP_OK;
}

static void warn_of_surplus(vp_array *array, const vp_file *file, uint64_t bytes)
{
    if (bytes <= HARMLESS_SURPLUS_BYTES) return;
    vp_warn_once(array->warned,
                 "\"%s\" has %" PRIu64
                 " bytes more than %s pixels need; is the size or type wrong?",
                 file->path, bytes, vp_size_text(array->info.size).text);
}

static vp_status locate(vp_array *array, const vp_file *file, uint64_t *offset)
{
    const vp_layout *layout = &array->layout;
    vp_status status = skip_lines(file, layout->skipped_lines, offset);
    if (status != VP_OK) return status;
    if (layout->skipped_bytes < 0 && layout->decoder)
        return vp_fail(VP_ERR_FORMAT,
                       "a skip of -1 needs data that is neither compressed nor text");
    if (layout->skipped_bytes > 0) *offset += (uint64_t)layout->skipped_bytes;
    uint64_t held = *offset < file->bytes ? file->bytes - *offset : 0, due = array->part_bytes;
    if (layout->decoder) {
        due += (uint64_t)layout->skipped_decoded_bytes;
        if ((due - 1) / (uint64_t)layout->decoder->most_ratio < held) return VP_OK;
        return vp_fail(VP_ERR_FORMAT,
                       "the file is truncated or damaged: %" PRIu64 " bytes cannot hold %s pixels",
                       held, vp_size_text(array->info.size).text);
    }
    if (held < due)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is truncated: its data ends early, after %" PRIu64 " of %" PRIu64
                       " bytes",
                       held, due);
    if (layout->skipped_bytes < 0)
        *offset = file->bytes - due;
    else
        warn_of_surplus(array, file, held - due);
    return VP_OK;
}

static vp_status add_part(vp_array *array, const vp_file *file, vp_part part)
{
    vp_status status = locate(array, file, &part.offset);
    if (status != VP_OK) return status;
    vp_part *parts = vp_grow(array->parts, array->count, &array->capacity, sizeof part);
    if (!parts) return vp_fail_memory();
    array->parts = parts;
    parts[array->count++] = part;
    return VP_OK;
}

vp_status vp_array_add_attached(vp_array *array, const vp_file *file, uint64_t offset)
{
    return add_part(array, file, (vp_part){.attached = true, .offset = offset});
}

vp_status vp_array_add_detached(vp_array *array, const vp_inspection *found, const vp_file *header,
                                const char *name)
{
    char *path = vp_path_beside(header->path, name);
    if (!path) return vp_fail_memory();
    vp_part part = {0};
    vp_file file;
    vp_status status = vp_inputs_add_named(found->inputs, header->path, name, &file, &part.input);
    if (status == VP_OK) status = add_part(array, &file, part);
    vp_file_close(&file);
    vp_blame_file(status, "its data file", path);
    free(path);
    return status;
}

static void drop_stream(vp_part *part)
{
    vp_stream_free(part->stream);
    part->stream = NULL;
}

static vp_status make_stream(vp_array *array, vp_part *part)
{
    size_t *place = &array->streaming[array->streams_made++ % VP_ARRAY_STREAMS];
    if (array->streams_made > VP_ARRAY_STREAMS) drop_stream(&array->parts[*place]);
    *place = (size_t)(part - array->parts);
    const vp_layout *layout = &array->layout;
    part->stream = vp_stream_new(layout->decoder, layout->type, part->offset,
                                 (uint64_t)layout->skipped_decoded_bytes + array->part_bytes);
    return part->stream ? VP_OK : vp_fail_memory();
}

/* Text has no checksum, and numbers that are too many may have had decimal commas. */
static vp_status verify(vp_part_reader *reader, vp_part *part)
{
    vp_array *array = reader->array;
    uint64_t surplus = 0;
    vp_status status = vp_stream_verify(part->stream, &reader->file, reader->job, &surplus);
    if (status != VP_OK) return status;
    if (surplus > 0 && array->layout.decoder != &vp_decoder_deflate)
        return vp_fail(VP_ERR_FORMAT, "there is more data than %s pixels need",
                       vp_size_text(array->info.size).text);
    warn_of_surplus(array, &reader->file, surplus);
    part->verified = true;
    return VP_OK;
}

/* Takes the blame for a `status` that is not VP_OK. */
static vp_status leave(vp_part_reader *reader, vp_status status)
{
    vp_part *part = reader->part;
    if (!part) return status;
    reader->part = NULL;
    if (status == VP_OK && part->stream && !part->verified) status = verify(reader, part);
    if (status != VP_OK && part->stream) drop_stream(part);
    if (part->attached) return status;
    const vp_inputs *inputs = reader->array->inputs;
    return vp_blame_file(vp_inputs_close(inputs, part->input, &reader->file, status),
                         "its data file", vp_inputs_path(inputs, part->input));
}

vp_status vp_parts_leave(vp_part_reader *reader, vp_status status)
{
    if (status == VP_OK) return leave(reader, VP_OK);
    if (reader->part && !reader->part->attached) vp_file_close(&reader->file);
    reader->part = NULL;
    return status;
}

static vp_status enter(vp_part_reader *reader, vp_part *part)
{
    vp_status status = leave(reader, VP_OK);
    if (status != VP_OK) return status;
    vp_array *array = reader->array;
    reader->part = part;
    reader->file = *reader->header;
    if (!part->attached) status = vp_inputs_open(array->inputs, part->input, &reader->file);
    if (status == VP_OK && array->layout.decoder && !part->stream)
        status = make_stream(array, part);
    return status;
}

vp_status vp_parts_read(vp_part_reader *reader, uint64_t position, void *out, size_t bytes)
{
    const vp_array *array = reader->array;
    vp_status status = VP_OK;
    for (size_t done = 0, some = 0; done < bytes && status == VP_OK; done += some) {
        vp_part *part = &array->parts[(position + done) / array->part_bytes];
        uint64_t within = (position + done) % array->part_bytes;
        some = (size_t)vp_least((int64_t)(bytes - done), (int64_t)(array->part_bytes - within));
        if (part != reader->part) status = enter(reader, part);
        if (status != VP_OK) break;
        status = part->stream
                     ? vp_stream_read(part->stream, &reader->file, reader->job,
                                      (uint64_t)array->layout.skipped_decoded_bytes + within,
                                      (char *)out + done, some)
                     : vp_file_read(&reader->file, part->offset + within, (char *)out + done, some);
    }
    return status == VP_OK ? VP_OK : leave(reader, status);
}

void vp_array_rest(void *reader)
{
    vp_array *array = reader;
    for (size_t i = 0; i < array->streams_made && i < VP_ARRAY_STREAMS; i++)
        drop_stream(&array->parts[array->streaming[i]]);
    array->streams_made = 0;
}

void vp_array_free(void *reader)
{
    vp_array_rest(reader);
    free(((vp_array *)reader)->parts);
    free(reader);
}
