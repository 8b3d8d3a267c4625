/* Parameter values: reading them from text and checking them against a descriptor's table. */
#ifndef VP_CORE_PARAMETER_H
#define VP_CORE_PARAMETER_H

#include "Core/text.h"

/* A flag of the library's own, for a scanner's length: it is in mm, and not along the image's axes.
 */
enum { VP_PARAMETER_IN_MM = 1 << 30 };

typedef struct vp_number {
    double value;
    vp_unit unit; /* a physical suffix */
    bool pixels;  /* the suffix px */
} vp_number;

/* Start from {0}, which is no value. Text has no numbers; a choice or boolean has one. */
typedef struct vp_value {
    char *text;
    vp_number *numbers;
    size_t count;
} vp_value;

/* Leaves *value untouched on failure. NULL text gives the default. Not for inputs. */
vp_status vp_value_parse(const vp_parameter *parameter, const char *text, vp_value *value);
void vp_value_clear(vp_value *value);
bool vp_value_equal(const vp_value *a, const vp_value *b);

/* The parameter's place among vp_filter_class_parameter()'s, or -1. */
int vp_filter_class_find(const vp_filter_class *descriptor, const char *name);
vp_spelling vp_filter_class_spelling(const vp_filter_class *descriptor, const char *name);
/* Fails with the nearest name that the filter does have. */
vp_status vp_fail_unknown_parameter(const vp_filter_class *descriptor, const char *name);
/* Refuses a descriptor that the framework could not use. */
vp_status vp_filter_class_check(const vp_filter_class *descriptor);

/* The length of the name at the start of `text`: letters, digits and underscores. */
size_t vp_name_length(const char *text);

/* Its VP_PARAMETER_TRANSFORM, or NULL. */
const vp_parameter *vp_filter_class_transform(const vp_filter_class *descriptor);

#endif
