/* Cases large enough for several tiles and work-groups along each axis. */
#include "Testing/Harness/families.h"
#include "Testing/Harness/judge.h"
#include "Testing/Harness/suite.h"

#include <stdlib.h>

enum { MAX_CASES = 1024 };
static const test_case *cases[MAX_CASES];

/* Whether the default run compiles programs for these types anyway. */
static bool is_sampled(const test_case *recipe)
{
    const typing *own = &recipe->types;
    for (const typing *types = family_of(recipe->filter)->sample; types->input || types->cast;
         types++)
        if (types->input == own->input && types->cast == own->cast &&
            (!own->second || types->second == own->second))
            return true;
    return false;
}

START_TEST(large_case)
{
    test_case recipe = *cases[_i];
    if (!recipe.seed) recipe.seed = (uint64_t)recipe.size[0];
    recipe.cpu_only |= !testing_all() && !is_sampled(&recipe);
    check_case(&recipe);
}
END_TEST

void add_large_cases(TCase *tests)
{
    int count = 0;
    for (const group *const *own = groups; *own; own++)
        for (const test_case *row = (*own)->large; row && row->filter; row++) {
            if (count == MAX_CASES) abort();
            cases[count] = row;
            add_row(tests, large_case, count++, row->filter);
        }
}
