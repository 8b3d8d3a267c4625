/* Hands a sample on, so that the engine's load and store are all that happens to it. */

VP_PIXEL_KERNEL(identity, at)
{
    return vp_in(at, 0);
}

VP_PIXEL_KERNEL(filtered, at)
{
    return vp_filtered(at);
}
