/* The CPU's interpreter, which takes a block of samples through each step. The table is the program
 * and integer 0 its length. A device runs the program's translation instead. */
#include "functions.h"
#include "program.h"

/* The operands of an operation are in `first` and the blocks after it, and its result replaces the
 * first. */
typedef vp_real expr_block[VP_LANES];
#define EXPR_OPERANDS_1 first[0][lane]
#define EXPR_OPERANDS_2 EXPR_OPERANDS_1, first[1][lane]
#define EXPR_OPERANDS_3 EXPR_OPERANDS_2, first[2][lane]
#define EXPR_CASE(name, operands, spelling)                                                        \
    case VP_EXPR_##name:                                                                           \
        first = top - ((operands)-1);                                                              \
        VP_EACH_LANE(lane) first[0][lane] = expr_##name(EXPR_OPERANDS_##operands);                 \
        return first;

/* Returns the new top of the stack. */
VP_INLINE expr_block *expr_operate(int code, expr_block *top)
{
    expr_block *first;
    switch (code) {
        VP_EXPR_OPERATIONS(EXPR_CASE)
    default: return top;
    }
}

/* The C library's fmod() is slow. For whole numbers of moderate size, this is exact too. */
VP_INLINE bool expr_try_whole_remainder(vp_real *restrict a, const vp_real *restrict b)
{
    const vp_real most = VP_BY_WIDTH(0x1p22f, 0x1p51);
    int suited = 0;
    VP_EACH_LANE(lane) {
        vp_real size = vp_max(vp_abs(a[lane]), vp_abs(b[lane]));
        vp_real fraction =
            vp_abs(vp_round(a[lane]) - a[lane]) + vp_abs(vp_round(b[lane]) - b[lane]);
        suited += (fraction == 0) & (size < most);
    }
    if (suited < VP_LANES) return false;
    VP_EACH_LANE(lane)
        a[lane] = expr_copysign(a[lane] - expr_trunc(a[lane] / b[lane]) * b[lane], a[lane]);
    return true;
}

VP_INLINE void expr_push_index(vp_site at, int axis, vp_real *restrict to)
{
    /* Only AVX-512 converts 64-bit integers. */
    vp_i64 first = vp_index(at, axis);
    if (axis > 0) {
        VP_EACH_LANE(lane) to[lane] = (vp_real)first;
        return;
    }
    VP_EACH_LANE(lane)
        to[lane] = (vp_real)((double)first + (vp_i32)(vp_index(vp_lane(at, lane), 0) - first));
}

VP_BLOCK_KERNEL(expr, at, out)
{
    /* The first block is left empty, so that `top` always points into the array. */
    _Alignas(64) expr_block stack[1 + VP_EXPR_MOST_DEPTH];
    expr_block *top = stack;
    int step = 0;
    do {
        int code = (int)vp_table(at, 2 * step);
        vp_real argument = vp_table(at, 2 * step + 1);
        if (code >= VP_EXPR_NUMBER) top++;
        if (code == VP_EXPR_NUMBER) {
            VP_EACH_LANE(lane) (*top)[lane] = argument;
        } else if (code == VP_EXPR_INPUT) {
            VP_INDEPENDENT
            VP_EACH_LANE(lane) (*top)[lane] = vp_in(vp_lane(at, lane), (int)argument);
        } else if (code == VP_EXPR_INDEX) {
            expr_push_index(at, (int)argument, *top);
        } else if (code == VP_EXPR_fmod && expr_try_whole_remainder(top[-1], *top)) {
            top--;
        } else {
            top = expr_operate(code, top);
        }
    } while (++step < vp_integer(at, 0));
    VP_EACH_LANE(lane) out[lane] = (*top)[lane];
}
