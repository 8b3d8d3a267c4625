/* Crosses each filter's rows with types, sizes, borders, contents and layouts.
 *
 * A trial is one test: a filter, an input type and a series of cases. One that uses OpenCL keeps
 * to one set of types, as each set has programs to compile; one on the CPU alone varies the cast
 * and the second input's type too. All else is dealt like cards, from a pack for each property
 * that is shuffled anew when it runs out. So every value comes up equally often, the pairings
 * differ from trial to trial, and each run is the same as the last. */
#include "Testing/Harness/families.h"
#include "Testing/Harness/judge.h"
#include "Testing/Harness/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_TRIALS = 4096, MAX_PACK = 64, SMALL_SIZES = 16, FEWEST_CASES = 16 };

/* The first SMALL_SIZES suit any settings. large.c has the ones that make many tiles. */
static const int sizes[][4] = {
    {1, 1, 1, 1},   {2, 2, 2, 1},    {3, 2, 1, 1},    {37, 1, 1, 1},   {1, 19, 1, 1},
    {1, 1, 23, 1},  {1, 9, 7, 1},    {11, 1, 6, 1},   {17, 13, 1, 1},  {7, 5, 3, 1},
    {9, 8, 7, 1},   {5, 4, 3, 3},    {13, 6, 1, 2},   {1, 1, 1, 5},    {16, 4, 4, 1},
    {67, 3, 2, 1},  {64, 32, 1, 1},  {33, 17, 9, 1},  {131, 19, 1, 1}, {5, 6, 70, 1},
    {3, 150, 2, 2}, {1031, 2, 2, 1}, {2053, 2, 1, 1}, {257, 3, 5, 1},
};

/* A border_value must have no effect on the other borders. */
static const char *const borders[] = {
    "border=nearest border_value=9",
    "border=constant border_value=37.5",
    "border=constant border_value=-300",
    "border=reflect border_value=9",
    "border=mirror",
    "border=wrap",
};

typedef struct trial {
    const family *rows;
    typing types;
    bool cpu_only;
} trial;

static trial trials[MAX_TRIALS];
static int trial_count;

static bool has_parameter(const family *rows, const char *name)
{
    const vp_filter_class *filter = vp_context_find_filter(NULL, rows->filter);
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(filter, i)); i++)
        if (strcmp(parameter->name, name) == 0) return true;
    return false;
}

static bool is_source(const family *rows)
{
    return !rows->sample->input;
}

static bool must_cast(const family *rows)
{
    return rows->variants->flags & WITH_CAST;
}

/* Lists the variants that suit the trial, and returns how many there are. */
static int list_variants(const trial *plan, const variant *list[MAX_PACK])
{
    int count = 0;
    for (const variant *row = plan->rows->variants; row->settings && count < MAX_PACK; row++)
        if (plan->cpu_only || plan->types.cast || !(row->flags & WITH_CAST)) list[count++] = row;
    return count;
}

static int border_count(const family *rows)
{
    return has_parameter(rows, "border") ? ROWS(borders) : 1;
}

static int case_count(const trial *plan)
{
    const variant *list[MAX_PACK];
    int variants = list_variants(plan, list), crossed = variants * border_count(plan->rows);
    int count = plan->cpu_only ? variants : crossed;
    int least = testing_all() ? 3 * FEWEST_CASES : plan->cpu_only ? FEWEST_CASES / 2 : FEWEST_CASES;
    if (plan->cpu_only && testing_all()) {
        count = crossed * (TYPE_COUNT + 1);
        least *= 5;
    }
    return count > least ? count : least;
}

/* The next card from pack number `pack`, of `count` cards, after `turn` have been dealt. */
static int deal(uint64_t seed, int pack, int turn, int count)
{
    uint64_t state = seed + ((uint64_t)pack << 48) + ((uint64_t)(turn / count) << 32);
    int cards[MAX_PACK] = {0};
    for (int i = 0; i < count; i++) {
        int other = (int)(random_bits(&state) % (uint64_t)(i + 1));
        cards[i] = cards[other];
        cards[other] = i;
    }
    return cards[turn % count];
}

/* It depends on the trial alone, so that adding a filter leaves the others' cases as they are. */
static uint64_t seed_of(const trial *plan)
{
    uint64_t seed = plan->cpu_only + 2 * (plan->types.input + 16 * (uint64_t)plan->types.cast);
    for (const char *letter = plan->rows->filter; *letter; letter++)
        seed = random_bits(&seed) + (uint64_t)*letter;
    return seed;
}

enum { SIZE, BORDER, CAST, SECOND, COMPONENTS, SCALAR, SKEWED, CONTENT, LAYOUT };

/* `lap` counts how often the variants have been through all borders. */
static typing deal_types(const trial *plan, const variant *row, int turn, int lap)
{
    uint64_t seed = seed_of(plan);
    typing types = plan->types;
    if (plan->cpu_only) {
        int cast = testing_all() ? lap % (TYPE_COUNT + 1) : deal(seed, CAST, turn, 2 * TYPE_COUNT);
        if (cast > TYPE_COUNT || plan->rows->result == RESULT_INPUT) cast = 0;
        if (!cast && row->flags & WITH_CAST) cast = 1 + deal(seed, CAST, turn, TYPE_COUNT);
        int second = deal(seed, SECOND, turn, TYPE_COUNT + 5) + 1;
        types.cast = (vp_type)cast;
        types.second = second > TYPE_COUNT ? types.input : (vp_type)second;
    }
    if (!(row->flags & WITH_SECOND)) types.second = VP_TYPE_NONE;
    return types;
}

static test_case deal_case(const trial *plan, int turn)
{
    static const int components[] = {1, 1, 1, 2, 3, 4};
    const variant *list[MAX_PACK];
    int variants = list_variants(plan, list), kinds = border_count(plan->rows);
    ck_assert_int_gt(variants, 0);
    const variant *row = list[turn % variants];
    uint64_t seed = seed_of(plan), own = seed + (uint64_t)turn;
    test_case recipe = {
        .filter = plan->rows->filter,
        .settings = row->settings,
        .types = deal_types(plan, row, turn, turn / (variants * kinds)),
        .components = components[deal(seed, COMPONENTS, turn, ROWS(components))],
        .scalar_second = deal(seed, SCALAR, turn, 2),
        .skewed = deal(seed, SKEWED, turn, 2),
        .content = (content)deal(seed, CONTENT, turn, CONTENT_COUNT),
        .layout = (layout)deal(seed, LAYOUT, turn, LAYOUT_COUNT),
        .seed = random_bits(&own) % 1000000,
        .cpu_only = plan->cpu_only,
    };
    /* Each variant has a pack of borders to itself, so that it meets them all. */
    if (kinds > 1)
        recipe.border =
            borders[deal(seed + (uint64_t)(turn % variants), BORDER, turn / variants, kinds)];
    int size = deal(seed, SIZE, turn, row->flags & SMALL_ONLY ? SMALL_SIZES : ROWS(sizes));
    memcpy(recipe.size, sizes[size], sizeof recipe.size);
    memcpy(recipe.kernel, row->kernel, sizeof recipe.kernel);
    if (plan->rows->adapt) plan->rows->adapt(&recipe);
    return recipe;
}

START_TEST(combination)
{
    for (int turn = 0, count = case_count(&trials[_i]); turn < count; turn++) {
        test_case recipe = deal_case(&trials[_i], turn);
        check_case(&recipe);
    }
}
END_TEST

static void plan_trial(const family *rows, typing types, bool cpu_only)
{
    for (const trial *old = trials; old < trials + trial_count; old++)
        if (old->rows == rows && old->cpu_only == cpu_only && old->types.input == types.input &&
            old->types.cast == types.cast)
            return;
    if (trial_count == MAX_TRIALS) {
        fprintf(stderr, "there are over %d trials: raise MAX_TRIALS\n", MAX_TRIALS);
        exit(EXIT_FAILURE);
    }
    trials[trial_count++] = (trial){rows, types, cpu_only};
}

/* Every type as the input, as it is and with a cast that also takes the types in turn. A filter
 * that must cast gets every pair; one with a border, and so many programs, casts every third. */
static void plan_every_type(const family *rows)
{
    int shift = 1 + (int)strlen(rows->filter) % (TYPE_COUNT - 1);
    for (int type = 1; type <= TYPE_COUNT; type++) {
        vp_type input = (vp_type)type, other = (vp_type)(1 + (type - 1 + shift) % TYPE_COUNT);
        if (is_source(rows)) {
            plan_trial(rows, (typing){.cast = input}, false);
        } else if (must_cast(rows)) {
            for (int cast = 1; cast <= TYPE_COUNT; cast++)
                plan_trial(rows, (typing){input, (vp_type)cast}, false);
        } else {
            plan_trial(rows, (typing){input, .second = input}, false);
            if (rows->result != RESULT_INPUT &&
                (border_count(rows) == 1 || (type + shift) % 3 == 0))
                plan_trial(rows, (typing){input, other, other}, false);
        }
    }
}

void add_combinations(TCase *tests)
{
    /* Those that compile are kept together, so that the shards get equal shares of them. */
    for (const group *const *own = groups; *own; own++)
        for (const family *rows = (*own)->families; rows->filter; rows++) {
            for (const typing *types = rows->sample; types->input || types->cast; types++)
                plan_trial(rows, *types, false);
            if (testing_all()) plan_every_type(rows);
        }
    for (const group *const *own = groups; *own; own++)
        for (const family *rows = (*own)->families; rows->filter; rows++)
            for (int type = 1; type <= TYPE_COUNT; type++)
                plan_trial(rows, (typing){is_source(rows) ? VP_TYPE_NONE : (vp_type)type}, true);

    int cases[2] = {0};
    for (int i = 0; i < trial_count; i++)
        if (add_row(tests, combination, i, trials[i].rows->filter))
            cases[trials[i].cpu_only] += case_count(&trials[i]);
    printf("Combinations: %d in every way, and %d more on the CPU alone\n", cases[0], cases[1]);
    fflush(stdout);
}
