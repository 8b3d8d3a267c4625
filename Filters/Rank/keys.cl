/* Sort keys for whole kernels whose input is called `in`. A word holds a key in its low bits. */

#define KEY_BITS_u8 8
#define KEY_BITS_i8 8
#define KEY_BITS_u16 16
#define KEY_BITS_i16 16
#define KEY_BITS_f16 16
#define KEY_BITS_u32 32
#define KEY_BITS_i32 32
#define KEY_BITS_f32 32
#define KEY_BITS_u64 64
#define KEY_BITS_i64 64
#define KEY_BITS_f64 64
#define KEY_BITS VP_JOIN(KEY_BITS_, VP_TYPE_in)

#if KEY_BITS == 64
#define WORD ulong
#else
#define WORD uint
#endif

#define SAMPLE VP_SAMPLE(in)
#define KEY_OF(sample) ((WORD)VP_CONVERT(key, VP_TYPE_in)(sample))
#define SAMPLE_OF(word) VP_CONVERT(VP_TYPE_in, key)(word)
