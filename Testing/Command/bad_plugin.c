/* A plugin with the flaw that the build names. Its first filter is always sound. */
#include <voxpipe/filter.h>

#ifdef FLAW_symbol
vp_status vp_from_a_later_version(void);
#endif

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
#ifdef FLAW_symbol
    if (vp_from_a_later_version() != VP_OK) return VP_ERR_UNSUPPORTED;
#endif
    return vp_run_point(job, NULL);
}

static const vp_parameter needs_a_level[] = {
    {"level", VP_PARAMETER_NUMBER, NULL, "a level", VP_PARAMETER_REQUIRED}, {0}};

static const vp_filter_class classes[] = {
    {VP_FILTER_CLASS, "sound", "Copies", .generate = generate},
#if defined(FLAW_clash)
    {VP_FILTER_CLASS, "add", "Copies", .generate = generate},
#elif defined(FLAW_twins)
    {VP_FILTER_CLASS, "sound", "Copies", .generate = generate},
#elif defined(FLAW_descriptor)
    {VP_FILTER_CLASS, "idle", "Has no hook"},
#else
    {VP_FILTER_CLASS, "second", "Copies", .generate = generate},
#endif
    {VP_FILTER_CLASS, "levelled", "Copies", .parameters = needs_a_level, .generate = generate},
};

#ifdef FLAW_version
const vp_plugin vp_plugin_entry = {VP_PLUGIN_VERSION + 1,
                                   (const vp_filter_class *const[]){classes, NULL}};
#else
VP_PLUGIN(&classes[0], &classes[1], &classes[2]);
#endif
