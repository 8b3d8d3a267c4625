/* Launches the kernels of basins.cl, and those that follow it. */
#include "device.h"

#include "Core/job.h"

#include <string.h>

void vp_field_input(vp_field *field, vp_buffer_name name, int input, vp_samples *samples)
{
    void *data = NULL;
    if (field->status == VP_OK) field->status = vp_samples_open(field->job, input, samples, &data);
    /* An absent one is never read, but must be bound. */
    field->buffers[name] = data ? data : field->buffers[VP_B_IMAGE];
}

void vp_field_allocate(vp_field *field, vp_buffer_name name, size_t bytes)
{
    if (field->status == VP_OK)
        field->status = vp_scratch_new(field->job, bytes, &field->buffers[name]);
}

void vp_field_write(vp_field *field, vp_buffer_name name, const void *from, size_t bytes)
{
    if (field->status == VP_OK)
        field->status = vp_scratch_write(field->job, field->buffers[name], 0, from, bytes);
}

void vp_field_read(vp_field *field, void *to, vp_buffer_name name, size_t bytes)
{
    if (field->status == VP_OK)
        field->status = vp_scratch_read(field->job, to, field->buffers[name], 0, bytes);
}

void vp_field_open(vp_field *field, vp_job *job, const vp_terrain *terrain, int mask_input,
                   const char *text)
{
    bool is_wide = vp_terrain_is_wide(terrain);
    *field = (vp_field){job, is_wide ? vp_job_need_doubles(job) : VP_OK, text, *terrain,
                        .level_bytes = is_wide ? 8 : 4};
    vp_field_input(field, VP_B_IMAGE, 0, &field->terrain.image);
    vp_field_input(field, VP_B_MASK, mask_input, &field->terrain.mask);
    vp_field_input(field, VP_B_OUT, VP_THE_OUTPUT, &field->terrain.out);
    vp_field_allocate(field, VP_B_LEVELS, terrain->cells * field->level_bytes);
    vp_field_allocate(field, VP_B_SETS, terrain->cells * sizeof(uint32_t));
    vp_field_allocate(field, VP_B_PASSES, terrain->cells * field->level_bytes);
    vp_field_allocate(field, VP_B_TARGETS, terrain->cells * sizeof(uint32_t));
    vp_field_allocate(field, VP_B_NEWS, sizeof field->news);
    field->buffers[VP_B_LIST] = field->buffers[VP_B_IMAGE]; /* unread, until there is one */
    if (field->status == VP_OK) field->status = vp_scratch_new(job, sizeof *terrain, &field->plan);
}

static void send_terrain(vp_field *field)
{
    if (field->status == VP_OK)
        field->status =
            vp_scratch_write(field->job, field->plan, 0, &field->terrain, sizeof field->terrain);
}

void vp_field_start_batch(vp_field *field)
{
    memset(field->news, 0, sizeof field->news);
    field->jumps = field->terrain.listed = 0;
    vp_field_write(field, VP_B_NEWS, field->news, sizeof field->news);
    send_terrain(field);
}

uint32_t vp_field_take_list(vp_field *field)
{
    vp_field_read(field, field->news, VP_B_NEWS, sizeof field->news);
    field->terrain.listed = field->news[VP_NEWS_LISTED];
    send_terrain(field);
    return field->terrain.listed;
}

void vp_field_launch(vp_field *field, const char *kernel, unsigned buffers, uint32_t turn,
                     size_t items, size_t group)
{
    static const char *const names[VP_B_COUNT] = {
        "image", "mask",  "markers", "out",    "levels", "sets",    "passes",  "targets", "news",
        "list",  "marks", "seen",    "tiling", "tiles",  "grounds", "summits", "tops",    "peaks"};
    if (field->status != VP_OK) return;
    vp_argument arguments[VP_B_COUNT + 3] = {VP_BIND_SCRATCH("terrain", field->plan),
                                             VP_BIND_INTEGER("turn", turn)};
    for (int name = 0, count = 2; name < VP_B_COUNT; name++)
        if (buffers >> name & 1)
            arguments[count++] = (vp_argument)VP_BIND_SCRATCH(names[name], field->buffers[name]);
    field->status =
        vp_run_opencl(field->job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(field->text), .name = kernel,
                                                      .arguments = arguments, .items = {items},
                                                      .group = {group}});
}

void vp_field_run(vp_field *field, const char *kernel, unsigned buffers, uint32_t turn)
{
    const vp_terrain *terrain = &field->terrain;
    vp_field_launch(field, kernel, buffers, turn,
                    terrain->listed ? terrain->listed : terrain->end - terrain->first, 0);
}

bool vp_field_follow_links(vp_field *field)
{
    do {
        vp_field_run(field, "jump",
                     VP_WITH(SETS) | VP_WITH(PASSES) | VP_WITH(TARGETS) | VP_WITH(NEWS) |
                         VP_WITH(LIST),
                     ++field->jumps);
        vp_field_read(field, field->news, VP_B_NEWS, sizeof field->news);
    } while (field->status == VP_OK && field->news[VP_NEWS_CHAIN] == field->jumps);
    return field->status == VP_OK && field->news[VP_NEWS_BASIN] == field->jumps;
}

void vp_field_merge(vp_field *field, void (*hook)(vp_field *field))
{
    while (vp_field_follow_links(field)) {
        for (uint32_t turn = 0; turn < 2; turn++)
            vp_field_run(field, "offer",
                         VP_WITH(LEVELS) | VP_WITH(SETS) | VP_WITH(PASSES) | VP_WITH(TARGETS) |
                             VP_WITH(LIST),
                         turn);
        hook(field);
    }
}
