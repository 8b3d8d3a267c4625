/* An expression as the steps of a stack machine. */
#ifndef VP_FILTERS_EXPRESSION_PROGRAM_H
#define VP_FILTERS_EXPRESSION_PROGRAM_H

#include <voxpipe/filter.h>

enum { VP_EXPR_MOST_STEPS = 1000, VP_EXPR_MOST_DEPTH = 64 };

/* X(name, operands, spelling). Operation `name` is the function expr_name() of functions.h. */
/* clang-format off */
#define VP_EXPR_OPERATORS(X)                                                                       \
    X(negate, 1, "-") X(invert, 1, "!") X(choose, 3, "?")                                          \
    X(add, 2, "+") X(subtract, 2, "-") X(multiply, 2, "*") X(divide, 2, "/")                       \
    X(less, 2, "<") X(at_most, 2, "<=") X(greater, 2, ">") X(at_least, 2, ">=")                    \
    X(equal, 2, "==") X(unequal, 2, "!=") X(both, 2, "&&") X(either, 2, "||")

#define VP_EXPR_FUNCTIONS(X)                                                                       \
    X(abs, 1, "abs") X(sign, 1, "sign") X(copysign, 2, "copysign") X(clamp, 3, "clamp")            \
    X(min, 2, "min") X(max, 2, "max") X(fmin, 2, "fmin") X(fmax, 2, "fmax")                        \
    X(floor, 1, "floor") X(ceil, 1, "ceil") X(trunc, 1, "trunc") X(round, 1, "round")              \
    X(rint, 1, "rint") X(fmod, 2, "fmod")                                                          \
    X(sqrt, 1, "sqrt") X(cbrt, 1, "cbrt") X(hypot, 2, "hypot") X(pow, 2, "pow")                    \
    X(exp, 1, "exp") X(exp2, 1, "exp2") X(expm1, 1, "expm1")                                       \
    X(log, 1, "log") X(log2, 1, "log2") X(log10, 1, "log10") X(log1p, 1, "log1p")                  \
    X(sin, 1, "sin") X(cos, 1, "cos") X(tan, 1, "tan")                                             \
    X(asin, 1, "asin") X(acos, 1, "acos") X(atan, 1, "atan") X(atan2, 2, "atan2")                  \
    X(sinh, 1, "sinh") X(cosh, 1, "cosh") X(tanh, 1, "tanh")                                       \
    X(isnan, 1, "isnan") X(isinf, 1, "isinf") X(isfinite, 1, "isfinite")

#define VP_EXPR_OPERATIONS(X) VP_EXPR_OPERATORS(X) VP_EXPR_FUNCTIONS(X)
#define VP_EXPR_CODE(name, operands, spelling) VP_EXPR_##name,

typedef enum vp_expr_code {
    VP_EXPR_OPERATIONS(VP_EXPR_CODE)
    /* These push a value: the step's argument, that input, or the index along that axis. */
    VP_EXPR_NUMBER, VP_EXPR_INPUT, VP_EXPR_INDEX
} vp_expr_code;
/* clang-format on */

typedef struct vp_expr_operation {
    const char *name;
    int operands;
    const char *spelling;
} vp_expr_operation;

/* By code, up to VP_EXPR_NUMBER. */
extern const vp_expr_operation vp_expr_operations[];

typedef struct vp_expr_program {
    int count;
    double steps[VP_EXPR_MOST_STEPS][2]; /* a code and its argument; this is the launch's table */
} vp_expr_program;

/* parse.c. `connected` says which inputs there are. */
vp_status vp_expr_parse(const char *text, const bool connected[VP_MAX_INPUTS],
                        vp_expr_program *program);

/* translate.c: the text of a pixel kernel, which the caller frees; NULL without memory. It takes
 * the numbers from the table, and so depends only on the expression's form. */
char *vp_expr_translate(const vp_expr_program *program);

#endif
