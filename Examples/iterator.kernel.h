/* The table has a weight for each offset within the radius. Convolution takes them backwards. */

VP_PIXEL_KERNEL(weigh, at)
{
    vp_real sum = 0;
    VP_EACH_NEIGHBOUR(offset, at)
        sum += vp_table(at, offset.index) * vp_neighbour(at, -offset.dx, -offset.dy, -offset.dz);
    return sum;
}
