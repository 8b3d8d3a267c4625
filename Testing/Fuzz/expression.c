/* The target for expressions: their parser, their kernel's text and their interpreter. */
#include "Testing/Fuzz/steps.h"

#include "Filters/Expression/program.h"

#include <stdlib.h>
#include <string.h>

static void check_stack(const vp_expr_program *program)
{
    int depth = 0;
    for (int i = 0; i < program->count; i++) {
        const int code = (int)program->steps[i][0];
        if (code < VP_EXPR_NUMBER) depth -= vp_expr_operations[code].operands;
        require(depth >= 0 && depth < VP_EXPR_MOST_DEPTH, "the stack holds");
        depth++;
    }
    require(depth == 1, "one value is left");
}

static void check_kernel(const vp_expr_program *program)
{
    char *kernel = vp_expr_translate(program);
    require(kernel, "there is memory");
    const char *body = strstr(kernel, "VP_PIXEL_KERNEL(expression, at)\n{");
    require(body, "there is a kernel");
    body = strchr(body, '{') + 1;
    body += strspn(body, "abcdefghijklmnopqrstuvwxyz0123456789_=(),; \n");
    require(strcmp(body, "}\n") == 0, "the kernel only calls and assigns");
    free(kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static vp_expr_program program;
    char *text = strndup((const char *)data, bytes);
    require(text, "there is memory");
    if (succeeds(vp_expr_parse(text, (const bool[VP_MAX_INPUTS]){true, true}, &program))) {
        check_stack(&program);
        check_kernel(&program);
        vp_pipeline *pipeline = new_pipeline();
        vp_filter *input = vp_constant(pipeline, 3, 2, 1, 0.5), *result = vp_expr(input, text);
        vp_set_input(result, "b", input);
        require(vp_update(result) == VP_OK, "what is accepted can be computed");
        vp_pipeline_free(pipeline);
    }
    free(text);
    return 0;
}
