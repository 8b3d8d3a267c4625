/* The cases for the filters in Filters/Geometry/. */
#include "Testing/Harness/families.h"

reference expect_crop, expect_pad, expect_flip, expect_permute, expect_reorient, expect_bin,
    expect_collapse, expect_resample, expect_change_geometry;
void prepare_resample(scene *stage);

static const variant boxes[] = {{"index=1"},        {""}, {"index=1"}, {"size=2"},
                                {"index=1 size=1"}, {0}};
static const variant margins[] = {{"before=1 after=2"},
                                  {"before=9,0,3", SMALL_ONLY},
                                  {"after=5,11", SMALL_ONLY},
                                  {"before=0,0,0,2 after=1,0,0,1", SMALL_ONLY},
                                  {0}};
static const variant mirrors[] = {{"axes=x"},    {"axes=y"}, {"axes=z,x"},
                                  {"axes=xyzt"}, {"axes=t"}, {0}};
static const variant orders[] = {{"order=y,x"},
                                 {"order=z,y,x"},
                                 {"order=xzy"},
                                 {"order=1,2,0"},
                                 {"order=z,x,y"},
                                 {"order=x,y,z"},
                                 {0}};
static const variant orientations[] = {{""},       {"to=RAS"}, {"to=PIR"}, {"to=IAL"},
                                       {"to=LIP"}, {"to=ASR"}, {"to=SRA"}, {0}};
/* Others would be too large for the smallest images. */
static const variant factors[] = {{"factor=2"}, {"factor=1"}, {"factor=2"}, {0}};

static const variant origins[] = {{"origin=1,-2,3.5"},
                                  {"like=@first origin=0,0,0"},
                                  {"origin=0,0,0 spacing=2,3,4 direction=0,1,0,1,0,0,0,0,1"},
                                  {0}};

static const variant projections[] = {
    {""},
    {"axis=x op=max"},
    {"axis=y op=min"},
    {"axis=x op=min"},
    {"axis=t op=max"},
    {"op=sum"},
    {"axis=x op=mean"},
    {"axis=y op=mean"},
    {"axis=t op=sum"},
    {"op=median"},
    {"axis=x op=median"},
    {"axis=y op=median"},
    {"axis=t op=median"},
    {0},
};

#define NEAREST " interpolation=nearest"
#define CUBIC " interpolation=cubic"
#define TURNED "transform=turn.tfm outside=-7.5"

/* A cubic one costs a program for each small size, so most of those are among the large cases. */
static const variant grids[] = {
    {"like=@first"},
    {"spacing=0.7px"},
    {"size=5"},
    {"spacing=0.9 size=6 outside=3"},
    {"spacing=2px" NEAREST},
    {"spacing=0.8px size=9 outside=300" NEAREST},
    {TURNED},
    {TURNED " invert=true"},
    {TURNED NEAREST},
    {TURNED, WITH_SECOND, {1, 1, 1}},
    {"outside=1" NEAREST, WITH_SECOND, {1, 1, 1}},
    {"spacing=0.7px" CUBIC, SMALL_ONLY},
    {TURNED CUBIC, SMALL_ONLY},
    {0},
};

/* The filters that move pixels share a program for each type, and so do `bin` and `collapse`. */
/* clang-format off */
static const family families[] = {
    {"crop", expect_crop, boxes, {{VP_U8}}, RESULT_SAME_TYPE},
    {"pad", expect_pad, margins, {{VP_F32}}, RESULT_SAME_TYPE},
    {"flip", expect_flip, mirrors, {{VP_F32}}, RESULT_SAME_TYPE},
    {"permute", expect_permute, orders, {{VP_F32}}, RESULT_SAME_TYPE},
    {"reorient", expect_reorient, orientations, {{VP_F32}}, RESULT_SAME_TYPE},
    {"bin", expect_bin, factors, {{VP_F32}}},
    {"collapse", expect_collapse, projections, {{VP_F32}}},
    {"resample", expect_resample, grids, {{VP_F32, .second = VP_F32}},
     RESULT_REAL, ROLE_KERNEL, "field", prepare_resample},
    {"change_geometry", expect_change_geometry, origins, {{VP_U8}}, RESULT_SAME_TYPE},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"pad", "before=70,1,0 after=9000,4,0", {VP_F32}, {8000, 3, 2}, 1, "border=reflect"},
    {"reorient", "to=AIR", {VP_F32}, {150, 270, 3}},
    {"reorient", "to=ARS", {VP_U8}, {275, 1045}},
    {"reorient", "to=IPL", {VP_U16}, {270, 2, 530}},
    {"permute", "order=y,x", {VP_F64}, {131, 135}},
    {"permute", "order=y,x", {VP_U8}, {270, 350}, 3},
    {"bin", "factor=3,2,4,2", {VP_F32}, {50, 9, 9, 5}, 2, .skewed = true},
    {"bin", "factor=4,1,3", {VP_F32}, {4500, 5, 7}, .content = CONTENT_WIDE},
    {"bin", "factor=3,1,1", {VP_F32}, {100, 70}, .content = CONTENT_SPECIAL},
    {"bin", "factor=1,5", {VP_F32}, {100, 72}},
    {"bin", "factor=3,2", {VP_U16, VP_U16}, {301, 20}, .content = CONTENT_WIDE},
    {"bin", "factor=2,4,4", {VP_U8, VP_U8}, {150, 9, 8}, .content = CONTENT_WIDE, .cpu_only = true},
    {"bin", "factor=2,3", {VP_I16}, {70, 13}, .content = CONTENT_WIDE, .cpu_only = true},
    {"bin", "factor=2", {VP_U16, VP_U16}, {70, 6}, .content = CONTENT_WIDE, .cpu_only = true},
    {"bin", "factor=2,3", {VP_F32}, {70, 13}, .content = CONTENT_SPECIAL},
    {"bin", "factor=2", {VP_F32}, {5, 301, 4}, .layout = LAYOUT_REVERSED},
    {"collapse", "axis=x op=sum", {VP_F32}, {37, 130}, .content = CONTENT_WIDE},
    {"collapse", "axis=x op=mean", {VP_F32}, {9001, 3}, 2, .content = CONTENT_WIDE},
    {"collapse", "axis=y op=sum", {VP_F32}, {3, 4200, 2}, .content = CONTENT_WIDE},
    {"collapse", "op=mean", {VP_F32}, {9, 4, 1100}, .content = CONTENT_WIDE},
    {"collapse", "op=min", {VP_F32}, {300, 20, 33}, .content = CONTENT_SPECIAL},
    {"collapse", "axis=x", {VP_F32}, {301, 20, 3}, .content = CONTENT_WIDE},
    {"collapse", "op=median", {VP_U8}, {300, 2, 500}},
    {"collapse", "axis=x op=median", {VP_U16}, {70000, 2}, .content = CONTENT_TIES},
    {"resample", TURNED, {VP_F32}, {150, 40, 20}, .skewed = true, .layout = LAYOUT_REVERSED},
    {"resample", TURNED, {VP_U8}, {45, 20, 9}, .content = CONTENT_WIDE, .cpu_only = true},
    {"resample", TURNED, {VP_I16}, {45, 20}, .content = CONTENT_WIDE, .cpu_only = true},
    {"resample", TURNED, {VP_F32}, {45, 20, 9}, .content = CONTENT_SPECIAL},
    {"resample", TURNED CUBIC, {VP_F32}, {140, 30, 20}, .content = CONTENT_SPECIAL},
    {"resample", TURNED CUBIC, {VP_I32}, {140, 70}, 2, .skewed = true},
    {"resample", CUBIC, {VP_F32, .second = VP_F32}, {30, 20, 12, 2}, 2, NULL, {1, 1, 1}},
    {"resample", "spacing=0.45,1.3,0.6" CUBIC, {VP_F32}, {70, 30, 20}},
    {"resample", "spacing=0.6,0.9" CUBIC, {VP_U8, VP_U8}, {140, 70}, 3},
    /* Too far apart for the aligned loops; then, a line on which float coordinates would drift. */
    {"resample", "spacing=11.3,1", {VP_F32}, {3000, 5}},
    {"resample", "spacing=0.83px", {VP_F32}, {300000, 1}},

    {0},
};

static const test_case tall[] = {
    {"pad", "before=2 after=3", {VP_F32}, {40, 33, 240}, 1, "border=mirror"},
    {"resample", "spacing=0.9px", {VP_F32}, {40, 33, 240}},
    {"reorient", "to=PRI", {VP_F32}, {40, 33, 240}},
    {0},
};

static const test_case awkward[] = {
    {"pad", "before=0,0,40 after=1,1,50", {VP_F32}, {9, 7, 20}, 1, "border=wrap"},
    {"pad", "before=0,0,40 after=1,1,50", {VP_F32}, {9, 7, 20}, 1, CONSTANT},
    {"resample", TURNED, {VP_F32}, {20, 17, 60}},
    {"resample", TURNED, {VP_F32, .second = VP_F32}, {20, 17, 30}, 1, NULL, {1, 1, 1}},
    {"reorient", "to=SAL", {VP_F32}, {50, 7, 20}},
    {0},
};

const group geometry_group = {families, large, tall, awkward};
