/* List-mode files. */
#include "list_mode.h"

#include "Core/Files/file.h"
#include "Core/checked.h"
#include "Core/pipeline.h"
#include "Core/samples.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, EVENTS_A_READ = 1 << 15 };
static const char MAGIC[8] = {'V', 'P', 'E', 'V', 'E', 'N', 'T', 'S'};

typedef struct stored_header {
    char magic[8];
    uint64_t version, events;
    double radius_mm, length_mm;
} stored_header;

/* Between the host's byte order and the file's. */
static void reorder(void *numbers, size_t count, size_t width)
{
    if (!vp_host_is_little_endian()) vp_samples_swap(numbers, width, count);
}

static vp_status check_length(const vp_file *file, uint64_t events)
{
    uint64_t bytes = file->bytes - sizeof(stored_header);
    if (events > bytes / VP_EVENT_BYTES)
        return vp_fail(VP_ERR_FORMAT,
                       "it is truncated: its header promises %" PRIu64
                       " events, but it holds %" PRIu64,
                       events, bytes / VP_EVENT_BYTES);
    if (bytes > events * VP_EVENT_BYTES)
        return vp_fail(VP_ERR_FORMAT,
                       "%" PRIu64 " bytes follow the %" PRIu64
                       " events that its header promises; an event is six 32-bit floats",
                       bytes - events * VP_EVENT_BYTES, events);
    return VP_OK;
}

vp_status vp_list_read_header(const vp_file *file, vp_list_header *header)
{
    stored_header stored = {0};
    vp_status status =
        vp_file_read(file, 0, &stored, file->bytes < sizeof stored ? file->bytes : sizeof stored);
    if (status != VP_OK) return status;
    reorder((char *)&stored + sizeof MAGIC, 4, 8);
    if (memcmp(stored.magic, MAGIC, sizeof MAGIC) != 0)
        return vp_fail(VP_ERR_FORMAT, "it is no list-mode file, as it does not begin with %.8s",
                       MAGIC);
    if (file->bytes < sizeof stored) return vp_fail(VP_ERR_FORMAT, "its header is truncated");
    if (stored.version == 0 || stored.version > UINT32_MAX)
        return vp_fail(VP_ERR_FORMAT,
                       "its version, %" PRIu64 ", is damaged or no little-endian 64-bit number",
                       stored.version);
    if (stored.version > VERSION)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "its version is %" PRIu64 ", and this voxpipe reads only up to %d",
                       stored.version, VERSION);
    double radius = stored.radius_mm, length = stored.length_mm;
    if (!(radius == 0 && length == 0) &&
        !(vp_list_holds_length(radius) && vp_list_holds_length(length)))
        return vp_fail(VP_ERR_FORMAT,
                       "its scanner has radius %g and length %g; both must be from 1e-6 to 1e9 mm, "
                       "or both 0",
                       radius, length);
    status = check_length(file, stored.events);
    if (status == VP_OK) *header = (vp_list_header){(int64_t)stored.events, radius, length};
    return status;
}

vp_status vp_list_write_header(const vp_file *file, const vp_list_header *header)
{
    stored_header stored = {"", VERSION, (uint64_t)header->events, header->radius_mm,
                            header->length_mm};
    memcpy(stored.magic, MAGIC, sizeof MAGIC);
    reorder((char *)&stored + sizeof MAGIC, 4, 8);
    return vp_file_write(file, 0, &stored, sizeof stored);
}

static uint64_t offset_of(int64_t event)
{
    return sizeof(stored_header) + (uint64_t)event * VP_EVENT_BYTES;
}

vp_status vp_list_read(const vp_file *file, int64_t first, int64_t count, void *events)
{
    vp_status status = vp_file_read(file, offset_of(first), events, (size_t)count * VP_EVENT_BYTES);
    reorder(events, (size_t)count * VP_EVENT_FLOATS, sizeof(float));
    return vp_blame_file(status, "cannot read", file->path);
}

vp_status vp_list_write(const vp_file *file, int64_t first, int64_t count, void *events)
{
    reorder(events, (size_t)count * VP_EVENT_FLOATS, sizeof(float));
    return vp_file_write(file, offset_of(first), events, (size_t)count * VP_EVENT_BYTES);
}

/* ---- The source ---- */

typedef struct reading {
    const vp_file *file;
    int64_t first;
    vp_view out;
} reading;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    outline->info->size[0] = (int64_t)vp_get_number(filter, "count");
    outline->info->components = VP_EVENT_FLOATS;
    return VP_OK;
}

static vp_status read_part(void *user, size_t item, int worker)
{
    (void)worker;
    const reading *all = user;
    int64_t done = (int64_t)item * EVENTS_A_READ;
    return vp_list_read(all->file, all->first + done,
                        vp_least(EVENTS_A_READ, all->out.region.size[0] - done),
                        (char *)all->out.data + done * VP_EVENT_BYTES);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    reading all = {filter->owned, (int64_t)vp_get_number(filter, "first") + region->index[0]};
    vp_status status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    return vp_job_parallel(job, (size_t)vp_divide_up(region->size[0], EVENTS_A_READ), read_part,
                           &all);
}

vp_filter *vp_list_source(vp_pipeline *pipeline, const vp_file *file)
{
    static const vp_parameter parameters[] = {{"first", VP_PARAMETER_INTEGER, "0", .max = 0x1p53},
                                              {"count", VP_PARAMETER_INTEGER, "1", .max = 0x1p53},
                                              {0}};
    static const vp_filter_class descriptor = {VP_FILTER_CLASS,
                                               "events",
                                               "Reads events",
                                               .parameters = parameters,
                                               .flags = VP_FILTER_SOURCE | VP_FILTER_HOST,
                                               .inform = inform,
                                               .generate = generate};
    vp_filter *filter = pipeline ? vp_pipeline_add(pipeline, &descriptor) : NULL;
    if (!filter) return NULL;
    filter->owned = malloc(sizeof *file);
    if (!filter->owned) {
        vp_fail_memory();
        return NULL;
    }
    memcpy(filter->owned, file, sizeof *file);
    return filter;
}
