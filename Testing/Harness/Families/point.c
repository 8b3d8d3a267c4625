/* The cases for the filters in Filters/Point/. */
#include "Testing/Harness/families.h"

reference expect_same, expect_add, expect_subtract, expect_multiply, expect_divide, expect_minimum,
    expect_maximum, expect_expr, expect_threshold, expect_clamp, expect_rescale, expect_normalize,
    expect_otsu, expect_mask, expect_channel, expect_compose;

static const variant casts[] = {{"", WITH_CAST}, {0}};

static const variant plain[] = {{""}, {0}};

static const variant operands[] = {
    {"", WITH_SECOND}, {"value=0.5"}, {"", WITH_SECOND},  {"value=-3"},
    {"", WITH_SECOND}, {"value=0.1"}, {"", WITH_SECOND},  {"value=0"},
    {"", WITH_SECOND}, {"value=-0"},  {"value=16777217"}, {"value=1e-40"},
    {"value=inf"},     {0},
};

static const variant limits[] = {
    {"", WITH_SECOND},
    {"value=0.5"},
    {"", WITH_SECOND},
    {"value=-3"},
    {"", WITH_SECOND},
    {"value=100.7"},
    {"value=-0"},
    {"value=inf"},
    {"value=-1e30"},
    {"value=1e19"},
    {0},
};

static const variant formulas[] = {
    {"expression=a+(x%7-y*3+z*t-z)"},
    {"expression=a>b?c*0.1:-d c=@first d=@second", WITH_SECOND},
    {0},
};

/* Most bounds are beside a value that a type holds, where rounding them would show. */
static const variant bounds[] = {
    {""},
    {"lower=100"},
    {"lower=0 upper=0"},
    {"lower=0.1 upper=127.5 inside=255 outside=7"},
    {"lower=-0.1 upper=0.1"},
    {"lower=1.0000000001 upper=254.9999999999"},
    {"lower=-16777217 upper=16777219"},
    {"lower=16777217 upper=4294967295.5"},
    {"lower=-9007199254740992 upper=9007199254740992"},
    {"lower=9223372036854775808"},
    {"lower=18446744073709551616"},
    {"upper=-9223372036854775808"},
    {"upper=-0.5"},
    {"lower=1e-320 upper=1e300"},
    {"lower=1e300"},
    {"lower=inf"},
    {"lower=2 upper=100 inside=1000 outside=70000", WITH_CAST},
    {"lower=1 upper=9007199254740991 inside=2.5 outside=-1", WITH_CAST},
    {0},
};

static const variant ranges[] = {
    {""},
    {"lower=0.5 upper=100.7"},
    {"lower=-3"},
    {"upper=0"},
    {"lower=7 upper=7"},
    {"lower=-1e30 upper=1e19"},
    {"lower=1e30"},
    {"upper=-300"},
    {0},
};

static const variant windows[] = {
    {""},
    {"out_min=-1 out_max=1 percentiles=1,99.5"},
    {"out_min=10 out_max=-70000 lower=-20.1 upper=90"},
    {"lower=99.9999 upper=100.0003"},
    {"lower=2 upper=2"},
    {"lower=50.1"},
    {"upper=0.5"},
    {"percentiles=50,50"},
    {0},
};

static const variant maybe_masked[] = {{""}, {"", WITH_SECOND}, {0}};

static const variant cuts[] = {{""}, {"bins=2"}, {"bins=37"}, {0}};

static const variant outsides[] = {
    {"", WITH_SECOND},
    {"outside=2.5", WITH_SECOND},
    {"outside=-300", WITH_SECOND},
    {"outside=inf", WITH_SECOND},
    {"outside=9223372036854775808", WITH_SECOND},
    {0},
};

static const variant indices[] = {{""}, {"index=-1"}, {"index=-1,0"}, {"index=0,-1,-1,0,0"}, {0}};

static const variant stacks[] = {
    {"", WITH_SECOND},
    {"with=@first,@first"},
    {"", WITH_SECOND},
    {"with=@first,@first,@first"},
    {"with=@first,@first,@first,@first,@first"},
    {0},
};

/* clang-format off */
static const family families[] = {
    {"cast", expect_same, casts,
     {{VP_F32, VP_I32}, {VP_F32, VP_U64}, {VP_F64, VP_U32}, {VP_F16, VP_I8}, {VP_I32, VP_U16},
      {VP_I64, VP_U64}, {VP_U64, VP_F32}},
     RESULT_SAME_TYPE},
    {"copy", expect_same, plain, {{VP_F16}, {VP_U8}}, RESULT_SAME_TYPE},
    {"add", expect_add, operands, {{VP_F32, .second = VP_F32}}, .second = "with"},
    {"subtract", expect_subtract, operands, {{VP_U16, VP_I16, VP_F16}}, .second = "with"},
    {"multiply", expect_multiply, operands, {{VP_I16, VP_F16, VP_F64}}, .second = "with"},
    {"divide", expect_divide, operands, {{VP_F32, .second = VP_F32}}, .second = "with"},
    {"minimum", expect_minimum, limits, {{VP_F32, .second = VP_F32}}, RESULT_SAME_TYPE,
     .second = "with"},
    {"maximum", expect_maximum, limits, {{VP_I64, .second = VP_I64}}, RESULT_SAME_TYPE,
     .second = "with"},
    {"expr", expect_expr, formulas, {{VP_F32, .second = VP_U8}}, .second = "b"},
    {"threshold", expect_threshold, bounds, {{VP_F32}, {VP_I64}, {VP_F16, VP_I16}}, RESULT_MASK},
    {"clamp", expect_clamp, ranges, {{VP_F32}}, RESULT_SAME_TYPE},
    {"rescale", expect_rescale, windows, {{VP_F32}}},
    {"normalize", expect_normalize, maybe_masked, {{VP_F32, .second = VP_U8}}, RESULT_REAL,
     ROLE_MASK, "mask"},
    {"otsu", expect_otsu, cuts, {{VP_F32}}, RESULT_MASK},
    {"mask", expect_mask, outsides, {{VP_F32, .second = VP_U8}}, RESULT_SAME_TYPE, ROLE_MASK,
     "with"},
    {"channel", expect_channel, indices, {{VP_U16}}, RESULT_SAME_TYPE},
    {"compose", expect_compose, stacks, {{VP_U16, .second = VP_U16}}, RESULT_SAME_TYPE,
     .second = "with"},
    {0},
};
/* clang-format on */

static const test_case large[] = {
    {"copy", "", {VP_F16}, {4099, 40, 3}, .content = CONTENT_BITS, LAYOUT_PADDED},
    {"copy", "", {VP_U8}, {2, 70001}},
    {"copy", "", {VP_U8}, {2, 1, 70001}},
    {"subtract", "", {VP_U16, VP_I16, VP_F16}, {1100, 70, 3}, 3, .scalar_second = true},
    {"multiply", "value=0.1", {VP_F32}, {70, 60, 50}, .content = CONTENT_WIDE},
    {"divide", "", {VP_F32, .second = VP_F32}, {2100, 70, 2}, .content = CONTENT_BITS},
    {"add", "", {VP_F32, .second = VP_F32}, {19, 11}, 2100, .scalar_second = true},
    {"expr", "expression=a+(x%7-y*3+z*t-z)", {VP_F32}, {1101, 35, 3, 2}, 3},
    {"threshold", "lower=100", {VP_F32}, {2100, 70, 5}, .layout = LAYOUT_UPTURNED},
    {"rescale", "percentiles=0.1,99", {VP_F32}, {700, 70, 5}, .layout = LAYOUT_PADDED},
    {"channel", "index=2,0,1", {VP_U16}, {2100, 35, 3}, 5},
    {"compose", "", {VP_F64, .second = VP_U8}, {1031, 33, 47}, .cpu_only = true},
    /* The CPU works on these in their own type. */
    {"add", "", {VP_U8, VP_U8, VP_U8}, {4500, 7}, .content = CONTENT_WIDE},
    {"add", "value=40000", {VP_U16, VP_U16}, {131, 19}, .content = CONTENT_WIDE},
    {"subtract", "", {VP_U16, VP_U8, VP_U8}, {131, 19}, 3, .scalar_second = true},
    {"subtract", "", {VP_U8, VP_U8, VP_U8}, {131, 19}, .layout = LAYOUT_PADDED},
    {"multiply", "value=3", {VP_U8, VP_U8}, {131, 19}, .content = CONTENT_WIDE},
    {"multiply", "", {VP_U16, VP_U16, VP_U16}, {131, 19}},
    {"multiply", "", {VP_U8, VP_U16, VP_U8}, {131, 19}, .content = CONTENT_WIDE},
    {"minimum", "", {VP_U8, .second = VP_U8}, {131, 19}, .content = CONTENT_WIDE},
    {"maximum", "", {VP_U16, .second = VP_U16}, {131, 19}, .content = CONTENT_WIDE},
    {"mask", "outside=300", {VP_U16, .second = VP_U8}, {131, 19}, .content = CONTENT_WIDE},
    /* The CPU writes a large result with streaming stores. Odd rows misalign them. */
    {"add", "value=0.5", {VP_F32}, {2053, 61, 51}},
    {"cast", "", {VP_U8, VP_F64}, {1031, 67, 47}},
    {0},
};

const group point_group = {families, large};
