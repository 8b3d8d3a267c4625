/* A matrix product zips each row with each column, and adds up the outcome. */
#include "example.h"

int main(int argc, char **argv)
{
    expect_arguments(argc, 3, 3, "matrix_product A.tif B.tif PRODUCT.tif");
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *product = vp_allpairs_zip_reduce(vp_read(p, argv[1]), vp_read(p, argv[2]),
                                                "float times(float x, float y) { return x * y; }",
                                                "float plus(float x, float y) { return x + y; }");
    updated(p, vp_write(product, argv[3]));
    vp_pipeline_free(p);
    return 0;
}
