/* An integral by the trapezoid rule. The strips are added up as they are made, and never stored. */
#include "example.h"
#include "integrand.h"

int main(int argc, char **argv)
{
    expect_arguments(argc, 1, 2, "trapezoid STRIPS [DEVICES]");
    int64_t count = strtoll(argv[1], NULL, 10);
    mark(NULL);
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *strips = vp_map_index(p, count, 1, 1, STRIP_SOURCE);
    vp_filter *area = vp_reduce(strips, "double plus(double a, double b) { return a + b; }");
    vp_set_device(area, argv[2]);
    vp_set_number(strips, "width", 0);
    updated(p, area);
    mark("start and compile");
    vp_set_number(strips, "width", 1 / (double)count);
    updated(p, area);
    mark("integrate");
    printf("%.12f on %s\n", vp_result_number(area, "value"), vp_filter_devices(area));
    vp_pipeline_free(p);
    return 0;
}
