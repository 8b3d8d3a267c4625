/* The operations of an expression. C11 and OpenCL C at once, with the same bits in both, and with
 * no branch that would stop a vectoriser. */

#define EXPR_PI VP_REAL(3.141592653589793)
#define EXPR_INFINITY ((vp_real)INFINITY)

/* ---- Operators ---- */

VP_INLINE vp_real expr_negate(vp_real a)
{
    return -a;
}

VP_INLINE vp_real expr_invert(vp_real a)
{
    return a == 0 ? 1 : 0;
}

VP_INLINE vp_real expr_choose(vp_real condition, vp_real a, vp_real b)
{
    return condition != 0 ? a : b;
}

VP_INLINE vp_real expr_add(vp_real a, vp_real b)
{
    return a + b;
}

VP_INLINE vp_real expr_subtract(vp_real a, vp_real b)
{
    return a - b;
}

VP_INLINE vp_real expr_multiply(vp_real a, vp_real b)
{
    return a * b;
}

VP_INLINE vp_real expr_divide(vp_real a, vp_real b)
{
    return a / b;
}

VP_INLINE vp_real expr_less(vp_real a, vp_real b)
{
    return a < b ? 1 : 0;
}

VP_INLINE vp_real expr_at_most(vp_real a, vp_real b)
{
    return a <= b ? 1 : 0;
}

VP_INLINE vp_real expr_greater(vp_real a, vp_real b)
{
    return a > b ? 1 : 0;
}

VP_INLINE vp_real expr_at_least(vp_real a, vp_real b)
{
    return a >= b ? 1 : 0;
}

VP_INLINE vp_real expr_equal(vp_real a, vp_real b)
{
    return a == b ? 1 : 0;
}

VP_INLINE vp_real expr_unequal(vp_real a, vp_real b)
{
    return a != b ? 1 : 0;
}

VP_INLINE vp_real expr_both(vp_real a, vp_real b)
{
    return ((a != 0) & (b != 0)) ? 1 : 0;
}

VP_INLINE vp_real expr_either(vp_real a, vp_real b)
{
    return ((a != 0) | (b != 0)) ? 1 : 0;
}

/* ---- Exact functions ---- */

VP_INLINE vp_real expr_isnan(vp_real a)
{
    return a != a ? 1 : 0;
}

VP_INLINE vp_real expr_isinf(vp_real a)
{
    return vp_abs(a) == EXPR_INFINITY ? 1 : 0;
}

VP_INLINE vp_real expr_isfinite(vp_real a)
{
    return vp_is_finite(a) ? 1 : 0;
}

VP_INLINE vp_real expr_abs(vp_real a)
{
    return vp_abs(a);
}

VP_INLINE vp_real expr_sign(vp_real a)
{
    return a > 0 ? 1 : a < 0 ? -1 : a;
}

/* A NaN counts as positive, since its sign differs from device to device. */
VP_INLINE vp_real expr_copysign(vp_real a, vp_real b)
{
    return VP_JOIN(VP_BUILTIN_, VP_WORK)(copysign)(a, b == b ? b : 1);
}

VP_INLINE vp_real expr_min(vp_real a, vp_real b)
{
    return vp_min(b == b ? a : b, b);
}

VP_INLINE vp_real expr_max(vp_real a, vp_real b)
{
    return vp_max(b == b ? a : b, b);
}

VP_INLINE vp_real expr_fmin(vp_real a, vp_real b)
{
    return vp_min(a == a ? a : b, b);
}

VP_INLINE vp_real expr_fmax(vp_real a, vp_real b)
{
    return vp_max(a == a ? a : b, b);
}

VP_INLINE vp_real expr_clamp(vp_real a, vp_real lower, vp_real upper)
{
    return expr_min(expr_max(a, lower), upper);
}

VP_INLINE vp_real expr_rint(vp_real a)
{
    return vp_round(a);
}

VP_INLINE vp_real expr_floor(vp_real a)
{
    return vp_round(a) > a ? vp_round(a) - 1 : vp_round(a);
}

VP_INLINE vp_real expr_ceil(vp_real a)
{
    return -expr_floor(-a);
}

VP_INLINE vp_real expr_trunc(vp_real a)
{
    return expr_copysign(expr_floor(vp_abs(a)), a);
}

/* Ties go away from 0, as in C. */
VP_INLINE vp_real expr_round(vp_real a)
{
    return vp_abs(a - expr_trunc(a)) == VP_REAL(0.5) ? a + expr_copysign(VP_REAL(0.5), a)
                                                     : vp_round(a);
}

VP_INLINE vp_real expr_fmod(vp_real a, vp_real b)
{
    return VP_JOIN(VP_BUILTIN_, VP_WORK)(fmod)(a, b);
}

/* ---- Powers and logarithms ---- */

VP_INLINE vp_real expr_sqrt(vp_real a)
{
    return vp_sqrt(a);
}

VP_INLINE vp_real expr_exp(vp_real a)
{
    return vp_exp(a);
}

VP_INLINE vp_real expr_log(vp_real a)
{
    return vp_log(a);
}

VP_INLINE vp_real expr_hypot(vp_real a, vp_real b)
{
    /* Scaled exactly, so that the squares neither overflow nor vanish. */
    const vp_real large = VP_BY_WIDTH(0x1p40f, 0x1p400), far = VP_BY_WIDTH(0x1p100f, 0x1p700);
    vp_real most = expr_fmax(vp_abs(a), vp_abs(b));
    vp_real scale = most > large ? 1 / far : most < 1 / large ? far : 1;
    vp_real length = vp_sqrt((a * scale) * (a * scale) + (b * scale) * (b * scale)) / scale;
    return most == EXPR_INFINITY ? most : length;
}

/* For a whole `count` from 0 to 2^bits - 1. It is exact if the result can be. */
VP_INLINE vp_real expr_multiply_out(vp_real base, vp_real count, int bits)
{
    vp_real result = 1;
    VP_UNROLL
    for (int bit = bits - 1; bit >= 0; bit--) {
        vp_real worth = (vp_real)(1 << bit);
        result = result * result * (count >= worth ? base : 1);
        count -= count >= worth ? worth : 0;
    }
    return result;
}

/* For a whole `n` that gives a normal number. Adding the shift leaves `n` in the low bits. */
VP_INLINE vp_real expr_two_to(vp_real n)
{
    vp_real_bits shifted = vp_bits_of(n + VP_BY_WIDTH(0x1.8p23f, 0x1.8p52));
    return vp_of_bits(vp_bits_of(1) + (shifted << VP_FRACTION_BITS));
}

VP_INLINE vp_real expr_exp2(vp_real a)
{
    const vp_real most = VP_BY_WIDTH(200.0f, 1200.0);
    vp_real within = vp_min(vp_max(a, -most), most);
    vp_real n = vp_round(within), half_way = vp_round(n / 2);
    return vp_exp((within - n) * VP_REAL(0.6931471805599453)) * expr_two_to(half_way) *
           expr_two_to(n - half_way);
}

VP_INLINE vp_real expr_pow(vp_real a, vp_real b)
{
    bool whole = vp_round(b) == b, odd = whole & (vp_round(b / 2) != b / 2);
    vp_real size = vp_abs(a), product = expr_multiply_out(size, vp_abs(b), 7);
    vp_real result = size == 1 ? 1 : vp_exp(b * vp_log(size));
    result = (whole & (vp_abs(b) < 128)) ? (b < 0 ? 1 / product : product) : result;
    result = b == VP_REAL(0.5) ? vp_sqrt(size) : result;
    result = odd ? expr_copysign(result, a) : result;
    return ((a < 0) & vp_is_finite(a) & !whole) ? (vp_real)NAN : result;
}

VP_INLINE vp_real expr_cbrt(vp_real a)
{
    vp_real size = vp_abs(a), root = vp_exp(vp_log(size) / 3);
    root -= (root - size / (root * root)) / 3;
    vp_real whole = vp_round(root);
    root = whole * whole * whole == size ? whole : root;
    /* The correction is NaN for 0 and infinity, which are their own roots. */
    return root == root ? expr_copysign(root, a) : a;
}

/* Like the next, it is exact for powers of the base. */
VP_INLINE vp_real expr_log2(vp_real a)
{
    vp_real result = vp_log(a) * VP_REAL(1.4426950408889634), n = vp_round(result);
    vp_real half_way = vp_round(n / 2);
    return expr_two_to(half_way) * expr_two_to(n - half_way) == a ? n : result;
}

VP_INLINE vp_real expr_log10(vp_real a)
{
    vp_real result = vp_log(a) * VP_REAL(0.4342944819032518), n = vp_round(result);
    vp_real power = expr_multiply_out(10, vp_abs(n), 5);
    return (n < 0 ? 1 / power : power) == a ? n : result;
}

VP_INLINE vp_real expr_log1p(vp_real a)
{
    /* The second term makes up for the rounding of the sum. */
    vp_real sum = 1 + a, correction = (a - (sum - 1)) / sum;
    return vp_log(sum) + (vp_is_finite(correction) ? correction : 0);
}

VP_INLINE vp_real expr_expm1(vp_real a)
{
    vp_real series = 1;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(9, 16); k > 1; k--) series = 1 + series * a * (1 / (vp_real)k);
    return vp_abs(a) < VP_REAL(0.5) ? a * series : vp_exp(a) - 1;
}

VP_INLINE vp_real expr_cosh(vp_real a)
{
    /* By way of the root, since exp(a) overflows before the result does. */
    vp_real root = vp_exp(vp_abs(a) / 2), grown = root / 2 * root;
    return grown + VP_REAL(0.25) / grown;
}

VP_INLINE vp_real expr_sinh(vp_real a)
{
    vp_real rise = expr_expm1(vp_abs(a) / 2), root = rise + 1;
    return expr_copysign((rise + 2) / 2 * rise * (1 + 1 / (root * root)), a);
}

VP_INLINE vp_real expr_tanh(vp_real a)
{
    vp_real fall = expr_expm1(-2 * vp_abs(a));
    return expr_copysign(fall / (fall + 2), a);
}

/* ---- Angles ---- */

#ifdef VP_HAS_F64
/* What is left of `a` after the nearest number of quarter turns; that number modulo 4 is from -2 to
 * 2. The number and pi/2 are both split into parts whose products are exact. */
VP_INLINE vp_real expr_reduce_angle(vp_real a, vp_real *quarters)
{
    const double parts[4] = {0x1.921fb58p0, -0x1.dde974p-27, 0x1.1a6263p-54, 0x1.8a2e03707344ap-81};
    double n = vp_round_f64(a * 0.6366197723675814);
    double high = vp_round_f64(n * 0x1p-24) * 0x1p24, low = n - high, rest = a;
    VP_UNROLL
    for (int k = 0; k < 4; k++) rest = (rest - high * parts[k]) - low * parts[k];
    *quarters = (vp_real)(n - 4 * vp_round_f64(n / 4));
    return vp_abs(a) < VP_REAL(0x1p48) ? (vp_real)rest : (vp_real)NAN;
}

/* Taylor's series of the cosine, or for an `odd` of 1 that of sin(a) / a. */
VP_INLINE vp_real expr_circle_series(vp_real a, int odd)
{
    vp_real sum = 1;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(10, 18); k > 0; k -= 2)
        sum = 1 - sum * (a * a) * (1 / (vp_real)((k + odd) * (k + odd - 1)));
    return sum;
}

/* The sine of `rest` plus from -2 to 3 quarter turns. */
VP_INLINE vp_real expr_turned_sine(vp_real rest, vp_real quarters)
{
    bool across = (vp_abs(quarters) == 1) | (quarters == 3);
    vp_real value = across ? expr_circle_series(rest, 0) : rest * expr_circle_series(rest, 1);
    return ((quarters < 0) | (quarters > 1)) ? -value : value;
}

VP_INLINE vp_real expr_sin(vp_real a)
{
    vp_real quarters, rest = expr_reduce_angle(a, &quarters);
    return expr_turned_sine(rest, quarters);
}

VP_INLINE vp_real expr_cos(vp_real a)
{
    vp_real quarters, rest = expr_reduce_angle(a, &quarters);
    return expr_turned_sine(rest, quarters + 1);
}

VP_INLINE vp_real expr_tan(vp_real a)
{
    vp_real quarters, rest = expr_reduce_angle(a, &quarters);
    return expr_turned_sine(rest, quarters) / expr_turned_sine(rest, quarters + 1);
}
#endif

VP_INLINE vp_real expr_atan2(vp_real y, vp_real x)
{
    /* The first eighth of a turn, and then within a sixteenth of its nearer end. */
    vp_real low = expr_min(vp_abs(y), vp_abs(x)), high = expr_max(vp_abs(y), vp_abs(x));
    vp_real slope = low == 0 ? 0 : low == high ? 1 : low / high;
    bool steep = slope > VP_REAL(0.4142135623730951);
    slope = steep ? (slope - 1) / (slope + 1) : slope;
    vp_real series = 0;
    VP_UNROLL
    for (int k = VP_BY_WIDTH(19, 41); k > 0; k -= 2)
        series = 1 / (vp_real)k - series * (slope * slope);
    vp_real angle = slope * series + (steep ? EXPR_PI / 4 : 0);
    angle = vp_abs(y) > vp_abs(x) ? EXPR_PI / 2 - angle : angle;
    return expr_copysign(expr_copysign(1, x) < 0 ? EXPR_PI - angle : angle, y);
}

VP_INLINE vp_real expr_atan(vp_real a)
{
    return expr_atan2(a, 1);
}

VP_INLINE vp_real expr_asin(vp_real a)
{
    return expr_atan2(a, vp_sqrt((1 - a) * (1 + a)));
}

VP_INLINE vp_real expr_acos(vp_real a)
{
    return expr_atan2(vp_sqrt((1 - a) * (1 + a)), a);
}
