/* Writes a program out as a kernel. Nothing of the user's text reaches it. */
#include "program.h"

#include "Core/text.h"
#include "expr_functions_text.h"

#include <stdlib.h>

char *vp_expr_translate(const vp_expr_program *program)
{
    vp_string text = {0};
    vp_string_add(&text, "%s\nVP_PIXEL_KERNEL(expression, at)\n{\n", vp_expr_functions_text);
    /* Step i makes the variable vi; the stack holds the numbers of those that are waiting. */
    int stack[VP_EXPR_MOST_DEPTH] = {0}, depth = 0;
    for (int i = 0; i < program->count; i++) {
        vp_expr_code code = (vp_expr_code)program->steps[i][0];
        vp_string_add(&text, "    vp_real v%d = ", i);
        if (code == VP_EXPR_NUMBER) {
            vp_string_add(&text, "vp_table(at, %d", 2 * i + 1);
        } else if (code > VP_EXPR_NUMBER) {
            vp_string_add(&text, "%s(at, %d", code == VP_EXPR_INPUT ? "vp_in" : "(vp_real)vp_index",
                          (int)program->steps[i][1]);
        } else {
            const vp_expr_operation *operation = &vp_expr_operations[code];
            depth -= operation->operands;
            vp_string_add(&text, "expr_%s(", operation->name);
            for (int k = 0; k < operation->operands; k++)
                vp_string_add(&text, "%sv%d", k ? ", " : "", stack[depth + k]);
        }
        vp_string_add(&text, ");\n");
        stack[depth++] = i;
    }
    vp_string_add(&text, "    return v%d;\n}\n", stack[0]);
    if (!text.failed) return text.text;
    free(text.text);
    return NULL;
}
