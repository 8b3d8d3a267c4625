/* What eikonal.h needs, for one pixel at a time. */

typedef float floats;
typedef int ints;

#define splat(value) ((float)(value))
#define least fmin
#define most fmax
#define least_bits min
#define choose(a, b, c, d) ((a) < (b) ? (c) : (d))
#define bits_of as_int
#define floats_of as_float
#define any_set(bits) ((bits) != 0)
/* These two serve only the estimate. */
#define root native_sqrt
#define quotient native_divide
