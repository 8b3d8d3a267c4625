/* Writes out a program: its settings, the prelude, its kernels and the engines. */
#include "GPU/gpu.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "opencl_text.h"

static void define_buffer(vp_string *text, const char *name, vp_type type)
{
    vp_string_add(text, "#define VP_TYPE_%s %s\n#define VP_QUAD_%s %s4\n", name, vp_type_name(type),
                  name, vp_c_name(type == VP_F16 ? VP_U16 : type));
}

static void define_numbers(const vp_recipe *recipe, vp_string *text)
{
    bool keyed = recipe->kernels[0]->keyed, fuses = recipe->kernels[1];
#define SHARE(constant)                                                                            \
    {                                                                                              \
#constant, constant                                                                        \
    }
    const struct {
        const char *name;
        int value;
    } numbers[] = {
        {"VP_ENGINE", recipe->engine},
        {"VP_AXIS", recipe->axis},
        {"VP_STEPS", recipe->steps},
        {"VP_BREADTH", recipe->breadth},
        {"VP_COMPONENTS", recipe->components},
        {"VP_STORES_SHORT",
         recipe->last_work == VP_F32 && recipe->out != VP_F16 && vp_type_size(recipe->out) <= 2},
        {"VP_KEYED", keyed && !fuses},
        {"VP_KEYS_FUSED", keyed && fuses},
        {"VP_OWN_INPUTS", recipe->own_inputs},
        {"VP_NEAREST", recipe->nearest},
        {"VP_CHECKED", recipe->checked},
        {"VP_RADIUS_X", recipe->radius[0]},
        {"VP_RADIUS_Y", recipe->radius[1]},
        {"VP_RADIUS_Z", recipe->radius[2]},
        {"VP_ARG_OUTSIDE", VP_ARG_BORDER + recipe->pass},
        SHARE(VP_FROM_BEFORE),
        SHARE(VP_MAX_ARGS),
        SHARE(VP_MAX_INTEGERS),
        SHARE(VP_ARG_ABSENT),
        SHARE(VP_ARG_COUNT),
        SHARE(VP_BORDER_CONSTANT),
        SHARE(VP_BORDER_REFLECT),
        SHARE(VP_BORDER_MIRROR),
        SHARE(VP_BORDER_WRAP),
        SHARE(VP_CELL_WIDTH),
        SHARE(VP_CELL_HEIGHT),
        SHARE(VP_MAX_TOTALS),
        SHARE(VP_REDUCE_LANES),
    };
    for (size_t i = 0; i < VP_COUNT(numbers); i++)
        vp_string_add(text, "#define %s %d\n", numbers[i].name, numbers[i].value);
}

/* The first kernel that comes from the same file. */
static int first_of_file(const vp_recipe *recipe, int kernel)
{
    int first = 0;
    while (recipe->kernels[first]->source != recipe->kernels[kernel]->source) first++;
    return first;
}

/* Files by different authors may use the same names, so all but the first get a suffix. */
static vp_short_text suffix_of(const vp_recipe *recipe, int kernel)
{
    int first = first_of_file(recipe, kernel);
    return first ? (vp_short_text){{'_', 'f', (char)('0' + first)}} : (vp_short_text){""};
}

/* Each becomes a line of Engines/fused.cl. */
static void define_fused(const vp_recipe *recipe, vp_string *text)
{
    vp_string_add(text, "#define VP_EACH_FUSED(X)");
    for (int i = 0; i < VP_MAX_FUSED && recipe->kernels[1 + i]; i++) {
        const int *in = recipe->fused[i].in;
        vp_string_add(text, " X(%d, kernel_%s%s, %s, %d, %d, %d, %d)", i,
                      recipe->kernels[1 + i]->name, suffix_of(recipe, 1 + i).text,
                      vp_type_name(recipe->fused[i].before), in[0], in[1], in[2], in[3]);
    }
    vp_string_add(text, "\n");
}

vp_status vp_recipe_write(vp_context *context, const vp_recipe *recipe, vp_string *text)
{
    const vp_engine_kernel *const *kernels = recipe->kernels;
    vp_string_add(
        text, "#define VP_WORK %s\n#define VP_FIRST_WORK %s\n#define VP_FIRST_KERNEL kernel_%s\n",
        vp_type_name(recipe->last_work), vp_type_name(recipe->first_work), kernels[0]->name);
    define_numbers(recipe, text);
    for (int i = 0; i < VP_MAX_INPUTS; i++) {
        define_buffer(text, (char[]){(char)('0' + i), '\0'},
                      recipe->in[i] ? recipe->in[i] : recipe->last_work);
        vp_string_add(text, "#define VP_PRESENT_%d %d\n#define VP_SINGLE_%d %d\n", i,
                      recipe->in[i] != VP_TYPE_NONE, i, recipe->single[i]);
    }
    define_buffer(text, "SOURCE", recipe->source);
    define_buffer(text, "OUT", recipe->out);
    define_fused(recipe, text);
    vp_string_add(text, "%s", vp_opencl_prelude);
    for (int i = 0; i <= VP_MAX_FUSED && kernels[i]; i++) {
        if (first_of_file(recipe, i) != i) continue;
        const vp_source *source = NULL;
        vp_status status = vp_context_source(context, kernels[i]->source, &source);
        if (status != VP_OK) return status;
        vp_source_write(source, "source", suffix_of(recipe, i).text, text);
        if (i == 0) vp_string_add(text, "%s", vp_opencl_after_first);
    }
    vp_string_add(text, "%s", vp_opencl_engines);
    return VP_OK;
}
