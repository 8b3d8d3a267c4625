/* The cases for the filters in Filters/Geometry/. */
#include "Testing/Harness/families.h"

reference expect_crop;

static const variant boxes[] = {{"index=1"},        {""}, {"index=1"}, {"size=2"},
                                {"index=1 size=1"}, {0}};

/* clang-format off */
static const family families[] = {
    {"crop", expect_crop, boxes, {{VP_U8}}, RESULT_SAME_TYPE},
    {0},
};
/* clang-format on */

const group geometry_group = {families};
