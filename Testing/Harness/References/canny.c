/* The reference for canny. Its comparisons turn on rounding, so each quantity has a margin of
 * error. The edges that hold throughout the margins and those that hold anywhere in them are both
 * followed, and the pixels on which the two differ are left open. */
#include "Testing/Harness/References/cursor.h"

#include <stdlib.h>

reference expect_discrete_gaussian;

enum { NONE, WEAK, STRONG };

typedef struct images {
    vp_info grid;                     /* with a spacing of 1 */
    wide *smooth, *turn, *turn_error; /* `turn` is the second derivative along the gradient */
    wide noise;                       /* the error of a difference in `smooth` */
    wide lower, upper;
} images;

static void find_turn(const images *all, size_t i)
{
    cursor here = cursor_at(&all->grid, all->smooth, i);
    wide squared = squared_gradient(here) + 1e-4L, sum = 0, bends = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (int other = 0; other < 3; other++) {
            sum += slope(here, axis) * slope(here, other) * bend(here, axis, other);
            bends += fabsl(bend(here, axis, other));
        }
    }
    all->turn[i] = sum / squared;
    all->turn_error[i] = all->noise * (8 + 4 * bends / sqrtl(squared));
}

/* `favour` is 1 to decide all doubts for an edge, and -1 to decide them against one. */
static char mark(const images *all, size_t i, int favour)
{
    cursor smooth = cursor_at(&all->grid, all->smooth, i);
    cursor turn = cursor_at(&all->grid, all->turn, i),
           error = cursor_at(&all->grid, all->turn_error, i);
    wide own = value_of(turn), rise = 0, rise_error = 0;
    bool crosses = false;
    for (int axis = 0; axis < 3; axis++) {
        rise += slope(smooth, axis) * slope(turn, axis);
        rise_error += all->noise * fabsl(slope(turn, axis));
        for (int side = -1; side <= 1 && all->grid.size[axis] > 1; side += 2) {
            wide other = value_of(moved(turn, axis, side));
            wide doubt = value_of(error) + value_of(moved(error, axis, side));
            rise_error += doubt * (fabsl(slope(smooth, axis)) + all->noise);
            crosses |= (own * other < 0 || fabsl(own) <= value_of(error)) &&
                       (favour > 0 || fabsl(own) > value_of(error)) &&
                       fabsl(own) <= fabsl(other) + favour * doubt;
        }
    }
    if (!crosses || !isfinite(rise) || rise > favour * rise_error) return NONE;
    wide strength = sqrtl(squared_gradient(smooth) + 1e-4L) + 2 * favour * all->noise;
    return (char)(strength >= all->upper ? STRONG : strength >= all->lower ? WEAK : NONE);
}

/* Returns marks in which all that is connected to a strong edge is strong. */
static char *follow_edges(const images *all, size_t count, int favour)
{
    char *marks = allocate(count, 1);
    size_t *stack = allocate(count, sizeof *stack), depth = 0;
    for (size_t i = 0; i < count; i++) {
        marks[i] = mark(all, i, favour);
        if (marks[i] == STRONG) stack[depth++] = i;
    }
    while (depth > 0) {
        cursor here = cursor_at(&all->grid, NULL, stack[--depth]);
        for (int cell = 0; cell < 27; cell++) {
            cursor there =
                moved(moved(moved(here, 0, cell % 3 - 1), 1, cell / 3 % 3 - 1), 2, cell / 9 - 1);
            size_t i = sample_index(&all->grid, there.at) + (size_t)there.component;
            if (marks[i] != WEAK) continue;
            marks[i] = STRONG;
            stack[depth++] = i;
        }
    }
    free(stack);
    return marks;
}

void expect_canny(const scene *stage, expectation *result)
{
    size_t count = result->count;
    wide noise =
        2 * peak_of(result->values, count) * (result->work == VP_F64 ? DBL_EPSILON : FLT_EPSILON);
    expect_discrete_gaussian(stage, result);
    images all = {stage->grid,
                  result->values,
                  allocate(count, sizeof(wide)),
                  allocate(count, sizeof(wide)),
                  noise,
                  setting_number(stage, "lower", 0, 0),
                  setting_number(stage, "upper", 0, 0)};
    for (int axis = 0; axis < 3; axis++) all.grid.spacing[axis] = 1;
    for (size_t i = 0; i < count; i++) find_turn(&all, i);
    char *certain = follow_edges(&all, count, -1), *possible = follow_edges(&all, count, 1);
    result->open = allocate(count, sizeof *result->open);
    for (size_t i = 0; i < count; i++) {
        result->values[i] = certain[i] == STRONG;
        result->open[i] = (certain[i] == STRONG) != (possible[i] == STRONG);
    }
    /* Not 0, which would also hold it to inputs whose squares overflow. */
    result->tolerance = 1e-9;
    free(certain);
    free(possible);
    free(all.turn);
    free(all.turn_error);
}
