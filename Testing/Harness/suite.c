/* The filter suite: every filter, in every way, against its reference. These choose what runs:
 *   VOXPIPE_TEST_ALL=1          every type through OpenCL, every combination on the CPU, and every
 *                               case through every split and budget
 *   VOXPIPE_TEST_FILTER=median  only that filter's rows
 *   VOXPIPE_TEST_SHARD=3/16     only the third of sixteen about equal shares */
#include "Testing/Harness/suite.h"

#include "Testing/Harness/families.h"
#include "Testing/Harness/run.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
    const char *filter;
    long shard, shards; /* the first is shard 1 */
    long rows;          /* offered so far, of the chosen filter */
} choice = {.shard = 1, .shards = 1};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void read_choice(void)
{
    choice.filter = variable("VOXPIPE_TEST_FILTER");
    if (choice.filter && !family_of(choice.filter)) {
        fprintf(stderr, "VOXPIPE_TEST_FILTER: there are no rows for '%s'\n", choice.filter);
        exit(EXIT_FAILURE);
    }
    const char *shard = variable("VOXPIPE_TEST_SHARD");
    if (!shard) return;
    char *end;
    choice.shard = strtol(shard, &end, 10);
    choice.shards = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || choice.shard < 1 || choice.shard > choice.shards) {
        fprintf(stderr, "VOXPIPE_TEST_SHARD: give K/N with K from 1 to N, not '%s'\n", shard);
        exit(EXIT_FAILURE);
    }
}

bool add_row(TCase *tests, const TTest *test, int row, const char *filter)
{
    if (choice.filter && strcmp(choice.filter, filter) != 0) return false;
    if (choice.rows++ % choice.shards != choice.shard - 1) return false;
    tcase_add_loop_test(tests, test, row, row + 1);
    return true;
}

/* Whether some row of the family sets the parameter, or the harness itself varies it. */
static bool is_varied(const family *rows, const char *parameter)
{
    static const char *const by_harness[] = {"border", "border_value", "type", "size", "spacing"};
    for (int i = 0; i < ROWS(by_harness); i++)
        if (strcmp(parameter, by_harness[i]) == 0) return true;
    char key[64];
    snprintf(key, sizeof key, "%s=", parameter);
    for (const variant *row = rows->variants; row->settings; row++) {
        if (row->flags & WITH_SECOND && strcmp(parameter, rows->second) == 0) return true;
        for (const char *at = row->settings; (at = strstr(at, key)); at++)
            if (at == row->settings || at[-1] == ' ') return true;
    }
    return false;
}

START_TEST(every_filter_and_parameter_has_rows)
{
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        /* Those that read files or search for a transform have suites of their own. */
        if (strcmp(filter->name, "read") == 0 || strcmp(filter->name, "osem") == 0 ||
            filter->flags & (VP_FILTER_WRITER | VP_FILTER_OPENCL | VP_FILTER_TRANSFORM))
            continue;
        const family *rows = family_of(filter->name);
        ck_assert_msg(rows && rows->variants->settings, "%s has no rows in Families/",
                      filter->name);
        ck_assert_msg(rows->sample->input || rows->sample->cast, "%s has no types for OpenCL",
                      filter->name);
        for (const vp_parameter *own = filter->parameters; own && own->name; own++)
            /* A file that a step writes is for its own suite to read. */
            ck_assert_msg(is_varied(rows, own->name) || strcmp(own->name, "path") == 0,
                          "no row of %s sets %s", filter->name, own->name);
    }
}
END_TEST

START_TEST(missing_ways_are_named)
{
    for (const way *how = ways; how < ways + way_count; how++)
        if (!takes_way(&(test_case){.every_way = true}, how))
            fprintf(stderr, "NOT TESTED, as this machine lacks it: %s\n", how->name);
}
END_TEST

void add_tests(TCase *tests)
{
    read_choice();
    share_process(true);
    tcase_add_checked_fixture(tests, close_ways, close_ways);
    tcase_add_test(tests, missing_ways_are_named);
    tcase_add_test(tests, every_filter_and_parameter_has_rows);
    add_combinations(tests);
    if (!IS_EMULATED || testing_all())
        add_large_cases(tests);
    else
        puts("SKIPPED: the large cases, whose references take hours in an emulator");
    add_split_cases(tests);
    add_rounding_tests(tests);
    add_median_proofs(tests);
    add_statistical_tests(tests);
    add_refusals(tests);
}
