filter_levels(distance)
filter_text(distance distance.cl)
filter_levels(marching)
filter_text(marching marching_grid.h marching_prelude.cl eikonal.h marching.cl)
