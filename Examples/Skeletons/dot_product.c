/* A dot product is a zip and a reduction, which together take one pass over the data. */
#include "example.h"

int main(void)
{
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *a = vp_map_index(p, 1000, 1, 1, "float f(int i) { return i; }");
    vp_filter *b = vp_constant(p, 1000, 1, 1, 2);
    vp_filter *products = vp_zip(a, b, "float times(float x, float y) { return x * y; }");
    vp_filter *sum = vp_reduce(products, "float plus(float x, float y) { return x + y; }");
    printf("%.0f\n", vp_result_number(updated(p, sum), "value"));
    vp_pipeline_free(p);
    return 0;
}
