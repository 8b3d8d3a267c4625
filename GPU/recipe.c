/* Writes out a program: its settings, the prelude, its kernels and the engines. */
#include "GPU/gpu.h"

#include "Core/checked.h"
#include "Core/geometry.h"
#include "opencl_text.h"

static void define_buffer(vp_string *text, const char *name, vp_type type)
{
    static const char *const opencl_names[VP_TYPE_COUNT] = {
        [VP_U8] = "uchar",   [VP_I8] = "char",   [VP_U16] = "ushort", [VP_I16] = "short",
        [VP_U32] = "uint",   [VP_I32] = "int",   [VP_U64] = "ulong",  [VP_I64] = "long",
        [VP_F16] = "ushort", [VP_F32] = "float", [VP_F64] = "double"};
    vp_string_add(text, "#define VP_TYPE_%s %s\n#define VP_QUAD_%s %s4\n", name, vp_type_name(type),
                  name, opencl_names[type]);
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
        {"VP_KEYED", keyed && !fuses},
        {"VP_KEYS_FUSED", keyed && fuses},
        {"VP_OWN_INPUTS", recipe->own_inputs},
        {"VP_NEAREST", recipe->nearest},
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

/* Each becomes a line of Engines/fused.cl. */
static void define_fused(const vp_recipe *recipe, vp_string *text)
{
    vp_string_add(text, "#define VP_EACH_FUSED(X)");
    for (int i = 0; i < VP_MAX_FUSED && recipe->kernels[1 + i]; i++) {
        const int *in = recipe->fused[i].in;
        vp_string_add(text, " X(%d, kernel_%s, %s, %d, %d, %d, %d)", i,
                      recipe->kernels[1 + i]->name, vp_type_name(recipe->fused[i].before), in[0],
                      in[1], in[2], in[3]);
    }
    vp_string_add(text, "\n");
}

void vp_recipe_write(const vp_recipe *recipe, vp_string *text)
{
    const vp_kernel_code *const *kernels = recipe->kernels;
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
    vp_string_add(text, "%s%s%s", vp_opencl_prelude, kernels[0]->source, vp_opencl_after_first);
    for (int i = 1; i <= VP_MAX_FUSED && kernels[i]; i++) {
        int first = 0;
        while (kernels[first]->source != kernels[i]->source) first++;
        if (first == i) vp_string_add(text, "%s", kernels[i]->source);
    }
    vp_string_add(text, "%s", vp_opencl_engines);
}
