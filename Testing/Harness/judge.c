/* Compares a case's results with its reference and with each other. */
#include "Testing/Harness/judge.h"

#include "Testing/Harness/families.h"
#include "Testing/Harness/run.h"
#include "Testing/support.h"

#include <stdio.h>

static bool near(const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        if (!(fabs(a[i] - b[i]) <= 1e-9)) return false;
    return true;
}

static void check_info(const scene *stage, const request *asked, const vp_info *got,
                       const vp_info *wanted)
{
    if (got->type != wanted->type)
        fail_case(stage, asked, "the type is %s, not %s", vp_type_name(got->type),
                  vp_type_name(wanted->type));
    if (got->components != wanted->components ||
        memcmp(got->size, wanted->size, sizeof got->size) != 0)
        fail_case(stage, asked, "the result is %ldx%ldx%ldx%ld of %d", (long)got->size[0],
                  (long)got->size[1], (long)got->size[2], (long)got->size[3], got->components);
    if (!near(got->origin, wanted->origin, 4))
        fail_case(stage, asked, "the origin is %g,%g,%g,%g, not %g,%g,%g,%g", got->origin[0],
                  got->origin[1], got->origin[2], got->origin[3], wanted->origin[0],
                  wanted->origin[1], wanted->origin[2], wanted->origin[3]);
    if (!near(got->spacing, wanted->spacing, 4) || !near(got->direction, wanted->direction, 9) ||
        got->unit != wanted->unit)
        fail_case(stage, asked, "the spacing, direction or unit is wrong");
}

static void fail_sample(const scene *stage, const request *asked, const picture *got, size_t index,
                        const char *judge, wide wanted, wide tolerance)
{
    int64_t at[4];
    int component = sample_place(&got->info, index, at);
    for (int axis = 0; axis < 4 && asked->region; axis++) at[axis] += asked->region->index[axis];
    char input[64] = "";
    if (stage->input.samples)
        snprintf(input, sizeof input, "; the input there is %.20Lg",
                 picture_at(&stage->input, sample_index(&stage->grid, at) + (size_t)component));
    fail_case(stage, asked,
              "pixel %ld,%ld,%ld,%ld component %d is %.20Lg, but %s gives %.20Lg (within %.3Lg)%s",
              (long)at[0], (long)at[1], (long)at[2], (long)at[3], component, picture_at(got, index),
              judge, wanted, tolerance, input);
}

/* Whether storing some value within `tolerance` of `wanted` as `type` could give `got`. */
static bool could_store(vp_type type, wide got, wide wanted, wide tolerance)
{
    if (tolerance == 0 || !isfinite(wanted)) return same_value(got, round_to(type, wanted));
    return got >= round_to(type, wanted - tolerance) && got <= round_to(type, wanted + tolerance);
}

static bool meets(const expectation *expected, size_t index, wide got)
{
    vp_type type = expected->info.type;
    wide wanted = expected->values[index];
    if (expected->open && expected->open[index]) return true;
    if (isfinite(wanted) || !expected->any_non_finite)
        return could_store(type, got, wanted, expected->tolerance);
    return could_store(type, got, NAN, 0) || could_store(type, got, INFINITY, 0) ||
           could_store(type, got, -INFINITY, 0);
}

static wide number_of(const scene *stage, const request *asked, const outcome *got,
                      const char *name)
{
    for (int i = 0; i < got->number_count; i++)
        if (strcmp(got->numbers[i].name, name) == 0) return got->numbers[i].value;
    fail_case(stage, asked, "it gives no number '%s'", name);
    return NAN;
}

static void check_number_count(const scene *stage, const request *asked, const outcome *got,
                               int count)
{
    if (got->number_count != count)
        fail_case(stage, asked, "it gives %d numbers, not %d", got->number_count, count);
}

static void check_reference(const scene *stage, const request *asked, const outcome *got)
{
    const test_case *recipe = &stage->recipe;
    bool extreme =
        content_is_extreme(recipe->content, recipe->types.input) ||
        (!recipe->kernel[0] && content_is_extreme(recipe->content, recipe->types.second));
    expectation expected = expect(stage);
    check_info(stage, asked, &got->image.info, &expected.info);
    for (size_t i = 0; i < expected.count && !(extreme && expected.tolerance > 0); i++)
        if (!meets(&expected, i, picture_at(&got->image, i)))
            fail_sample(stage, asked, &got->image, i, "the reference", expected.values[i],
                        expected.tolerance);

    if (!stage->family->judge_table) check_number_count(stage, asked, got, expected.number_count);
    for (int i = 0; i < expected.number_count; i++) {
        const number *wanted = &expected.numbers[i];
        wide value = number_of(stage, asked, got, wanted->name);
        /* Which zero is the least or greatest of both is not defined. */
        if ((extreme && wanted->tolerance > 0) || value == wanted->value) continue;
        if (!could_store(VP_F64, value, wanted->value, wanted->tolerance))
            fail_case(stage, asked, "%s is %.20Lg, but the reference gives %.20Lg (within %.3Lg)",
                      wanted->name, value, wanted->value, wanted->tolerance);
    }
    expectation_free(&expected);
}

/* The first way's outcome, and how far the descriptor lets other ways stray from it. */
typedef struct standard {
    outcome result;
    wide share, tolerance;
} standard;

static bool agrees(wide a, wide b, wide tolerance)
{
    return same_value(a, b) || (tolerance > 0 && fabsl(a - b) <= tolerance);
}

static void check_samples(const scene *stage, const request *asked, const picture *got,
                          const picture *wanted, wide tolerance)
{
    check_info(stage, asked, &got->info, &wanted->info);
    if (memcmp(got->samples, wanted->samples, got->count * vp_type_size(got->info.type)) == 0)
        return;
    for (size_t i = 0; i < got->count; i++)
        if (!agrees(picture_at(got, i), picture_at(wanted, i), tolerance))
            fail_sample(stage, asked, got, i, ways->name, picture_at(wanted, i), tolerance);
}

static void check_request(const scene *stage, const request *asked, const standard *first)
{
    outcome got = run(stage, asked);
    const picture *whole = &first->result.image;
    picture part = asked->region ? picture_crop(whole, asked->region) : (picture){0};
    check_samples(stage, asked, &got.image, asked->region ? &part : whole, first->tolerance);
    check_number_count(stage, asked, &got, first->result.number_count);
    for (int i = 0; i < got.number_count; i++) {
        const number *wanted = &first->result.numbers[i];
        wide value = number_of(stage, asked, &got, wanted->name);
        if (!agrees(value, wanted->value, first->share * fabsl(wanted->value)))
            fail_case(stage, asked, "%s is %.20Lg, but %s gives %.20Lg", wanted->name, value,
                      ways->name, wanted->value);
    }
    picture_free(&part);
    picture_free(&got.image);
}

typedef enum region_kind { CORNER, INTERIOR, ONE_PIXEL, REGION_KINDS } region_kind;

static vp_region choose_region(const vp_info *info, region_kind kind, uint64_t *state)
{
    vp_region region;
    for (int axis = 0; axis < 4; axis++) {
        /* The interior keeps off both edges wherever the image is thick enough. */
        int64_t inset = kind == INTERIOR && info->size[axis] > 2;
        int64_t room = info->size[axis] - 2 * inset;
        int64_t size = kind == ONE_PIXEL ? 1 : 1 + (int64_t)(random_bits(state) % (uint64_t)room);
        int64_t index = inset + (int64_t)(random_bits(state) % (uint64_t)(room - size + 1));
        if (kind == CORNER) index = random_bits(state) % 2 ? 0 : room - size;
        region.index[axis] = index;
        region.size[axis] = size;
    }
    return region;
}

static void check_parts(const scene *stage, const way *how, const standard *first)
{
    const vp_info *info = &first->result.image.info;
    uint64_t state = stage->recipe.seed + (uint64_t)(how - ways);
    /* One region reads the input itself, which exists beyond the halo; the others do not. */
    int direct = (int)(random_bits(&state) % REGION_KINDS);
    for (int kind = 0; kind < REGION_KINDS; kind++) {
        vp_region region = choose_region(info, (region_kind)kind, &state);
        check_request(stage, &(request){how, &region, .upstream = kind != direct}, first);
    }
    check_request(stage, &(request){how, .into = info}, first);
}

void check_scene(const scene *stage)
{
    const request plainest = {ways};
    standard first = {run(stage, &plainest)};
    check_reference(stage, &plainest, &first.result);
    first.share = vp_context_find_filter(way_context(ways), stage->recipe.filter)->tolerance;
    if (stage->recipe.share > 0) first.share = fminl(first.share, stage->recipe.share);
    if (stage->recipe.same_bits) first.share = 0;
    for (size_t i = 0; i < first.result.image.count && first.share > 0; i++) {
        wide value = picture_at(&first.result.image, i);
        if (isfinite(value)) first.tolerance = fmaxl(first.tolerance, first.share * fabsl(value));
    }
    for (const way *how = ways + 1; how < ways + way_count; how++) {
        if (!takes_way(&stage->recipe, how)) continue;
        check_request(stage, &(request){how}, &first);
        if (how->parts) check_parts(stage, how, &first);
    }
    picture_free(&first.result.image);
}

void check_case(const test_case *recipe)
{
    scene stage = scene_new(recipe);
    check_scene(&stage);
    scene_free(&stage);
}
