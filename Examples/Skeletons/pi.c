/* Pi by throwing darts at a quarter circle. A dart's place depends only on its number and the seed,
 * so the count of hits is the same on any devices. */
#include "example.h"

/* clang-format off */
static const char THROW[] = SOURCE(
    int hits(long dart, ulong seed) {
        float x = vp_random_uniform(seed, 2 * dart), y = vp_random_uniform(seed, 2 * dart + 1);
        return x * x + y * y < 1;
    });
/* clang-format on */

int main(int argc, char **argv)
{
    expect_arguments(argc, 1, 2, "pi DARTS [DEVICES]");
    int64_t count = strtoll(argv[1], NULL, 10);
    mark(NULL);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *darts = vp_map_index(p, count, 1, 1, THROW);
    vp_filter *hits = vp_reduce(darts, "long plus(long a, long b) { return a + b; }");
    vp_set_device(hits, argv[2]);
    for (int seed = 1; seed <= 2; seed++) {
        vp_set_number(darts, "seed", seed);
        printf("%.9f\n", 4 * vp_result_number(updated(p, hits), "value") / (double)count);
        mark(seed == 1 ? "start, compile and throw" : "throw");
    }
    vp_pipeline_free(p);
    return 0;
}
