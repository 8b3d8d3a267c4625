/* The harness's own images, and their passage into and out of the library. */
#include "Testing/Harness/picture.h"

#include "Testing/support.h"

#include <stdlib.h>

/* As a sample of any type, the filler is far from ordinary values, so reading it shows. */
enum { FILLER = 0x77, GUARD_BYTES = 256 };

const char *const layout_names[] = {"owned", "packed", "padded", "reversed", "upturned"};

void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (memory) return memory;
    ck_abort_msg("no memory for %zu items of %zu bytes", count, bytes);
    abort();
}

static size_t row_count(const vp_info *info)
{
    return (size_t)(info->size[1] * info->size[2] * info->size[3]);
}

static size_t row_bytes(const vp_info *info)
{
    return (size_t)(info->size[0] * info->components) * vp_type_size(info->type);
}

size_t sample_count(const vp_info *info)
{
    return row_count(info) * (size_t)(info->size[0] * info->components);
}

size_t sample_index(const vp_info *info, const int64_t at[4])
{
    const int64_t *size = info->size;
    return (size_t)((((at[3] * size[2] + at[2]) * size[1] + at[1]) * size[0] + at[0]) *
                    info->components);
}

int sample_place(const vp_info *info, size_t index, int64_t at[4])
{
    int64_t rest = (int64_t)index / info->components;
    for (int axis = 0; axis < 4; axis++) {
        at[axis] = rest % info->size[axis];
        rest /= info->size[axis];
    }
    return (int)((int64_t)index % info->components);
}

picture picture_new(const vp_info *info)
{
    size_t count = sample_count(info);
    return (picture){*info, count, allocate(count, vp_type_size(info->type))};
}

void picture_free(picture *image)
{
    free(image->samples);
    *image = (picture){0};
}

static void *view_row(const vp_view *view, const vp_info *info, size_t row)
{
    int64_t y = (int64_t)row % info->size[1], slice = (int64_t)row / info->size[1];
    return vp_view_at(view, 0, y, slice % info->size[2], slice / info->size[2]);
}

static void *picture_row(const picture *image, size_t row)
{
    return (char *)image->samples + row * row_bytes(&image->info);
}

static vp_view map(vp_image *image, vp_intent intent)
{
    vp_view view = {0};
    view.data = vp_image_map(image, NULL, intent, view.stride_bytes);
    ck_assert_msg(view.data, "vp_image_map: %s", vp_last_error());
    return view;
}

picture picture_of(vp_image *image)
{
    vp_view view = map(image, VP_READ);
    picture copy = picture_new(vp_image_info(image));
    for (size_t row = 0; row < row_count(&copy.info); row++)
        memcpy(picture_row(&copy, row), view_row(&view, &copy.info, row), row_bytes(&copy.info));
    assert_ok(vp_image_unmap(image));
    return copy;
}

picture picture_crop(const picture *whole, const vp_region *region)
{
    vp_info info = whole->info;
    memcpy(info.size, region->size, sizeof info.size);
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < 3; k++)
            info.origin[k] +=
                info.direction[3 * k + axis] * info.spacing[axis] * (double)region->index[axis];
    info.origin[3] += info.spacing[3] * (double)region->index[3];

    picture part = picture_new(&info);
    for (size_t row = 0; row < row_count(&info); row++) {
        int64_t at[4];
        sample_place(&info, row * (size_t)(info.size[0] * info.components), at);
        for (int axis = 0; axis < 4; axis++) at[axis] += region->index[axis];
        size_t offset = sample_index(&whole->info, at) * vp_type_size(info.type);
        memcpy(picture_row(&part, row), (char *)whole->samples + offset, row_bytes(&info));
    }
    return part;
}

static void wrap_memory(loan *lent, const vp_info *info, layout arrangement)
{
    bool gaps = arrangement == LAYOUT_PADDED || arrangement == LAYOUT_REVERSED;
    ptrdiff_t sample = (ptrdiff_t)vp_type_size(info->type), *stride = lent->view.stride_bytes;
    ptrdiff_t first = GUARD_BYTES + (gaps ? sample : 0);
    stride[0] = sample * info->components;
    for (int axis = 1; axis < 4; axis++)
        stride[axis] =
            stride[axis - 1] * info->size[axis - 1] + (gaps ? (2 * axis + 1) * sample : 0);
    lent->bytes = (size_t)(first + stride[3] * info->size[3] + GUARD_BYTES);
    for (int axis = 1; axis < 4; axis++) {
        if (arrangement != LAYOUT_REVERSED && !(arrangement == LAYOUT_UPTURNED && axis == 1))
            continue;
        first += stride[axis] * (info->size[axis] - 1);
        stride[axis] = -stride[axis];
    }
    lent->memory = memset(allocate(lent->bytes, 1), FILLER, lent->bytes);
    lent->view.data = lent->memory + first;
    lent->image = vp_image_wrap(info, lent->view.data, arrangement == LAYOUT_PACKED ? NULL : stride,
                                NULL, NULL);
}

loan loan_new(const picture *source, layout arrangement)
{
    const vp_info *info = &source->info;
    loan lent = {0};
    if (arrangement == LAYOUT_OWNED) {
        lent.image = vp_image_new(info);
        lent.view = map(lent.image, VP_OVERWRITE);
    } else {
        wrap_memory(&lent, info, arrangement);
        ck_assert_msg(lent.image, "vp_image_wrap: %s", vp_last_error());
    }
    for (size_t row = 0; row < row_count(info); row++)
        memcpy(view_row(&lent.view, info, row), picture_row(source, row), row_bytes(info));
    if (arrangement == LAYOUT_OWNED) assert_ok(vp_image_unmap(lent.image));
    return lent;
}

bool loan_end(loan *lent, const picture *expected)
{
    if (!lent->image) return true;
    vp_info info = *vp_image_info(lent->image);
    vp_image_release(lent->image);
    bool intact = true;
    for (size_t row = 0; lent->memory && row < row_count(&info); row++) {
        void *samples = view_row(&lent->view, &info, row);
        if (expected) intact &= memcmp(samples, picture_row(expected, row), row_bytes(&info)) == 0;
        memset(samples, FILLER, row_bytes(&info));
    }
    if (lent->memory)
        intact &=
            *lent->memory == FILLER && memcmp(lent->memory, lent->memory + 1, lent->bytes - 1) == 0;
    free(lent->memory);
    *lent = (loan){0};
    return intact;
}
