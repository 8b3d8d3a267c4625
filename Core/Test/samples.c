/* Compares images in host memory, sample by sample. */
#include "Core/Test/samples.h"

#include "Core/Cpu/rows.h"
#include "Core/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

size_t vp_sample_count(const vp_info *info)
{
    vp_region whole = vp_info_region(info);
    return (size_t)vp_region_pixels(&whole) * (size_t)info->components;
}

static long double value_at(const void *at, vp_type type)
{
    if (type == VP_I64) return (long double)*(const int64_t *)at;
    if (type == VP_U64) return (long double)*(const uint64_t *)at;
    double value;
    vp_rows_baseline.convert[VP_F64][type](&value, at, 1);
    return value;
}

long double vp_sample_value(const vp_image *image, size_t sample)
{
    vp_type type = image->info.type;
    return value_at((const char *)image->host.view.data + sample * vp_type_size(type), type);
}

double vp_samples_peak(const vp_image *image)
{
    double peak = 0;
    for (size_t i = 0, count = vp_sample_count(&image->info); i < count; i++) {
        double size = fabs((double)vp_sample_value(image, i));
        if (isfinite(size)) peak = fmax(peak, size);
    }
    return peak;
}

double vp_value_distance(long double a, long double b)
{
    if (a == b || (isnan(a) && isnan(b))) return 0;
    return isnan(a) || isnan(b) ? INFINITY : (double)fabsl(a - b);
}

bool vp_values_differ(long double a, long double b, double tolerance)
{
    if (tolerance != VP_SAME_BITS) return vp_value_distance(a, b) > tolerance;
    return vp_value_distance(a, b) > 0 || (a == 0 && !signbit(a) != !signbit(b));
}

vp_mismatch vp_samples_compare(const vp_image *a, const vp_image *b, double tolerance)
{
    vp_mismatch found = {0};
    size_t count = vp_sample_count(&a->info);
    if (a->info.type == b->info.type &&
        memcmp(a->host.view.data, b->host.view.data, count * vp_type_size(a->info.type)) == 0)
        return found;
    for (size_t i = 0; i < count; i++) {
        long double one = vp_sample_value(a, i), other = vp_sample_value(b, i);
        if (!vp_values_differ(one, other, tolerance)) continue;
        if (found.count++ == 0) found.first = i;
        found.largest = fmax(found.largest, vp_value_distance(one, other));
    }
    return found;
}

vp_region vp_region_pixel(const vp_region *region, int64_t pixel)
{
    return vp_region_tile(region, (int64_t[]){1, 1, 1, 1}, (size_t)pixel);
}

vp_long_text vp_index_text(const int64_t index[4], const vp_info *info)
{
    vp_long_text out;
    int length = snprintf(out.text, sizeof out.text, "%" PRId64 ",%" PRId64 ",%" PRId64, index[0],
                          index[1], index[2]);
    if (info->size[3] > 1)
        snprintf(out.text + length, sizeof out.text - (size_t)length, ",%" PRId64, index[3]);
    return out;
}

/* Enough to tell any two values of the type apart. */
static int digits_of(vp_type type)
{
    if (vp_type_fits_float(type)) return 9;
    return type == VP_F64 ? 17 : 20;
}

vp_long_text vp_sample_text(const vp_image *found, const vp_image *expected, size_t sample)
{
    const vp_info *info = &found->info;
    size_t components = (size_t)info->components;
    vp_region whole = vp_info_region(info);
    vp_region pixel = vp_region_pixel(&whole, (int64_t)(sample / components));
    char component[48] = "";
    if (components > 1)
        snprintf(component, sizeof component, "component %zu of ", sample % components);
    vp_long_text out;
    snprintf(out.text, sizeof out.text, "%spixel %.100s is %.*Lg, not %.*Lg", component,
             vp_index_text(pixel.index, info).text, digits_of(info->type),
             vp_sample_value(found, sample), digits_of(expected->info.type),
             vp_sample_value(expected, sample));
    return out;
}

vp_status vp_members_compare(const vp_image *found, const vp_image *expected,
                             const uint8_t *members, double share)
{
    const vp_info *info = &found->info;
    const char *ours = found->host.view.data, *theirs = expected->host.view.data;
    size_t bytes = (size_t)info->components, end = vp_sample_count(info);
    for (size_t offset = 0; offset < bytes; offset++) {
        vp_type type = members[offset];
        bool may_differ = type >= VP_F16 && share > 0;
        double peak = 0;
        for (size_t at = offset; may_differ && at < end; at += bytes) {
            double size = fabs((double)value_at(theirs + at, type));
            if (isfinite(size)) peak = fmax(peak, size);
        }
        for (size_t at = offset; type && at < end; at += bytes) {
            long double one = value_at(ours + at, type), other = value_at(theirs + at, type);
            if (!vp_values_differ(one, other, may_differ ? share * peak : VP_SAME_BITS)) continue;
            vp_region whole = vp_info_region(info);
            return vp_fail(
                VP_ERR_MISMATCH, "the %s at byte %zu of pixel %s is %.*Lg, not %.*Lg",
                vp_type_name(type), offset,
                vp_index_text(vp_region_pixel(&whole, (int64_t)(at / bytes)).index, info).text,
                digits_of(type), one, digits_of(type), other);
        }
    }
    return VP_OK;
}
