/* Runs a case through the library, once. */
#include "Testing/Harness/run.h"

#include "Testing/Harness/families.h"
#include "Testing/Harness/suite.h"

#include <stdarg.h>
#include <stdio.h>

void fail_case(const scene *stage, const request *asked, const char *format, ...)
{
    char fault[1024], part[160] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(fault, sizeof fault, format, values);
    va_end(values);
    if (asked->region) {
        const int64_t *index = asked->region->index, *size = asked->region->size;
        snprintf(part, sizeof part, ", region of %ldx%ldx%ldx%ld at %ld,%ld,%ld,%ld", (long)size[0],
                 (long)size[1], (long)size[2], (long)size[3], (long)index[0], (long)index[1],
                 (long)index[2], (long)index[3]);
    }
    ck_abort_msg("\n  case:  %s\n  way:   %s%s%s%s\n  fault: %s", stage->title, asked->how->name,
                 part, asked->upstream ? ", after a copy" : "",
                 asked->into ? ", into strided memory" : "", fault);
}

/* A case takes one of the sampled ways on the CPU, and one with OpenCL. Each context loads its own
 * copy of a program, so all cases of a filter and its types, which share programs, take the same.
 */
static bool in_sample(const test_case *recipe, const way *how)
{
    bool opencl = way_uses_opencl(how);
    uint64_t count = 0, place = 0, key = recipe->seed;
    for (const way *other = ways; other < ways + way_count; other++) {
        if (other == how) place = count;
        count += other->sampled && way_uses_opencl(other) == opencl;
    }
    if (opencl) {
        key = recipe->types.input + 16 * (uint64_t)recipe->types.cast;
        for (const char *letter = recipe->filter; *letter; letter++)
            key = random_bits(&key) + (uint64_t)*letter;
    }
    return count > 0 && random_bits(&key) % count == place;
}

/* Each vector level has a way with one thread and a way with several. A case takes either kind. */
static bool is_its_turn(const test_case *recipe, const way *how)
{
    if (how == ways || way_uses_opencl(how)) return true;
    const uint64_t place = (uint64_t)(how - ways);
    uint64_t key = recipe->seed;
    return (place + random_bits(&key)) % 2 == 0;
}

bool takes_way(const test_case *recipe, const way *how)
{
    if (recipe->cpu_only && way_uses_opencl(how)) return false;
    if (!recipe->every_way && !testing_all() &&
        !(how->sampled ? in_sample(recipe, how) : is_its_turn(recipe, how)))
        return false;
    if (way_context(how)) return true;
    ck_assert_msg(!way_is_required(how), "the way '%s' is required, but missing. %s", how->name,
                  vp_context_device_advice(NULL));
    return false;
}

static loan add_input(vp_pipeline *pipeline, const char *name, const picture *image,
                      layout arrangement, bool upstream)
{
    if (!image->samples) return (loan){0};
    loan lent = loan_new(image, arrangement);
    vp_filter *source = vp_input(pipeline, lent.image);
    vp_set(upstream ? vp_copy(source) : source, "name", name);
    return lent;
}

/* A comparison of devices is worth nothing if one has silently stood in for another. */
static void check_device(const scene *stage, const request *asked, const vp_filter *filter)
{
    const char *used = vp_filter_devices(filter);
    bool wants_cpu = strstr(asked->how->devices, "cpu"), wants_opencl = way_uses_opencl(asked->how);
    if (!*used || (strstr(used, "cpu") && !wants_cpu) || (strstr(used, "opencl") && !wants_opencl))
        fail_case(stage, asked, "it ran on '%s'", used);
}

static void collect_numbers(vp_filter *filter, outcome *result)
{
    const char *name;
    while ((name = vp_result_name(filter, (size_t)result->number_count))) {
        ck_assert_int_lt(result->number_count, MAX_NUMBERS);
        number *entry = &result->numbers[result->number_count++];
        snprintf(entry->name, sizeof entry->name, "%s", name);
        entry->value = vp_result_number(filter, name);
    }
}

static void collect_tables(vp_filter *filter, outcome *result)
{
    const char *name, *column;
    for (size_t i = 0; (name = vp_result_table_name(filter, i)); i++) {
        const vp_data_table *table = vp_result_table(filter, name);
        for (size_t k = 0; (column = vp_data_table_column(table, k)); k++) {
            ck_assert_int_lt(result->number_count, MAX_NUMBERS);
            number *entry = &result->numbers[result->number_count++];
            snprintf(entry->name, sizeof entry->name, "%s.%s", name, column);
            for (size_t row = 0; row < vp_data_table_rows(table); row++)
                entry->value = digest_with(entry->value, vp_data_table_number(table, column, row));
        }
    }
}

static loan new_target(const vp_info *info, uint64_t seed)
{
    picture blank = picture_new(info);
    memset(blank.samples, 0x55, blank.count * vp_type_size(info->type));
    loan target = loan_new(&blank, seed % 2 ? LAYOUT_PADDED : LAYOUT_REVERSED);
    picture_free(&blank);
    return target;
}

static vp_status update(vp_filter *filter, const request *asked, vp_image *target)
{
    return asked->into ? vp_output_into(filter, target) : vp_update_region(filter, asked->region);
}

static vp_status update_within_budget(const scene *stage, vp_filter *filter, const request *asked,
                                      vp_image *target, size_t *budget)
{
    /* A failure with this much room would not be the budget's fault. */
    const size_t samples = sample_count(&stage->grid), ample = 64 * samples + (64 << 20);
    vp_status status = VP_ERR_MEMORY;
    for (size_t bytes = 256 + samples / 4; status == VP_ERR_MEMORY && bytes < ample; bytes *= 2) {
        char text[32];
        snprintf(text, sizeof text, "%zu", bytes);
        assert_ok(vp_context_set(way_context(asked->how), asked->how->budget, text));
        status = update(filter, asked, target);
        *budget = bytes;
    }
    /* Fetching the result is no part of the update. */
    assert_ok(vp_context_set(way_context(asked->how), asked->how->budget, NULL));
    return status;
}

outcome run(const scene *stage, const request *asked)
{
    const test_case *recipe = &stage->recipe;
    vp_pipeline *pipeline = vp_pipeline_new(way_context(asked->how));
    layout other = (layout)((recipe->layout + recipe->seed % LAYOUT_COUNT) % LAYOUT_COUNT);
    loan input = add_input(pipeline, "first", &stage->input, recipe->layout, asked->upstream);
    loan second = add_input(pipeline, "second", &stage->second, other, asked->upstream);
    loan target = asked->into ? new_target(asked->into, recipe->seed) : (loan){0};

    char text[sizeof stage->step + 16];
    snprintf(text, sizeof text, "%s%s", input.image ? "@first ! " : "", stage->step);
    vp_filter *filter = vp_parse(pipeline, text);
    /* Short of memory, a measuring step would not keep the image that it passes on. */
    if (asked->how->budget && !asked->into) vp_keep(filter);
    size_t budget = 0;
    vp_status status = asked->how->budget
                           ? update_within_budget(stage, filter, asked, target.image, &budget)
                           : update(filter, asked, target.image);
    if (status != VP_OK) fail_case(stage, asked, "%s", vp_pipeline_error(pipeline));
    check_device(stage, asked, filter);
    outcome result = {picture_of(asked->into ? target.image : vp_output(filter)),
                      .tiles = vp_filter_counter(filter, "tiles"), .budget = budget};
    collect_numbers(filter, &result);
    collect_tables(filter, &result);
    if (stage->family->judge_table && asked->how == ways)
        stage->family->judge_table(stage, vp_result_table(filter, NULL));

    vp_pipeline_free(pipeline);
    if (!loan_end(&input, &stage->input) || !loan_end(&second, &stage->second))
        fail_case(stage, asked, "an input's memory was changed");
    if (!loan_end(&target, &result.image))
        fail_case(stage, asked, "memory around the target's rows was changed");
    return result;
}
