/* One file that is read in one format. */
#include "IO/source.h"

#include "Core/error.h"
#include "Core/geometry.h"

vp_status vp_source_open(vp_source *source, const vp_inspection *found, const char *path)
{
    *source = (vp_source){.inputs = found->inputs};
    vp_file file;
    vp_status status = vp_inputs_add(found->inputs, path, &file, &source->input);
    if (status != VP_OK) return status;
    bool raw = found->filter && vp_has(found->filter, "raw_type");
    source->format = raw ? &vp_format_raw : vp_format_of_content(&file);
    vp_file_close(&file);
    return source->format ? VP_OK : vp_last_status();
}

vp_status vp_source_inspect(vp_source *source, vp_inspection *found)
{
    vp_file file;
    vp_status status = vp_inputs_open(source->inputs, source->input, &file);
    if (status != VP_OK) return status;
    found->info = vp_info_make(VP_TYPE_NONE, 1, 1, 1);
    found->input = source->input;
    status = source->format->inspect(found, &file, &source->reader);
    if (status == VP_OK && vp_info_check(&found->info) != VP_OK) status = VP_ERR_FORMAT;
    return vp_inputs_close(source->inputs, source->input, &file, status);
}

vp_status vp_source_read(const vp_source *source, vp_job *job, const vp_view *pixels)
{
    vp_file file;
    vp_status status = vp_inputs_open(source->inputs, source->input, &file);
    if (status != VP_OK) return status;
    status = source->format->read(source->reader, &file, job, pixels);
    return vp_inputs_close(source->inputs, source->input, &file, status);
}

void vp_source_rest(const vp_source *source)
{
    if (source->reader && source->format->rest) source->format->rest(source->reader);
}

void vp_source_free(vp_source *source)
{
    if (source->reader) source->format->free_reader(source->reader);
    source->reader = NULL;
}
