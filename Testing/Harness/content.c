/* The values with which test images are filled. */
#include "Testing/Harness/content.h"

#include "Testing/support.h"

const char *const content_names[] = {"noise", "edges", "ties", "wide", "special", "bits", "tiny"};

/* Ties, the ends of the types' ranges, and the bounds that the rows of `threshold` use. */
static const wide landmarks[] = {0,
                                 0.1,
                                 0.5,
                                 1,
                                 1.5,
                                 2.5,
                                 100,
                                 127,
                                 127.5,
                                 128.5,
                                 254.5,
                                 255,
                                 255.5,
                                 2049,
                                 2051,
                                 32767,
                                 32767.5,
                                 32768.5,
                                 65504,
                                 65520,
                                 65535,
                                 65535.5,
                                 0x1p23 - 0.5,
                                 0x1p24,
                                 0x1p24 + 1,
                                 0x1p24 + 3,
                                 0x1p31 - 0.5,
                                 0x1p31,
                                 0x1p32 - 0.5,
                                 0x1p32,
                                 0x1p52 - 0.5,
                                 0x1p53,
                                 0x1p53L + 1,
                                 0x1p60 + 0x1p36,
                                 0x1p63,
                                 0x1p63 + 0x1p39,
                                 0x1p64,
                                 0x1p128 - 0x1p103,
                                 FLT_MAX,
                                 DBL_MAX,
                                 0x1p-14,
                                 0x1p-24,
                                 0x1p-25,
                                 FLT_MIN,
                                 0x1p-149,
                                 0x1p-150,
                                 DBL_MIN,
                                 INFINITY,
                                 NAN};

bool content_is_extreme(content kind, vp_type type)
{
    return (kind == CONTENT_BITS || kind == CONTENT_TINY) && (type == VP_F32 || type == VP_F64);
}

static wide least_above_zero(vp_type type)
{
    return type == VP_F64   ? DBL_TRUE_MIN
           : type == VP_F32 ? FLT_TRUE_MIN
           : type == VP_F16 ? 0x1p-24
                            : 1;
}

static wide noise(vp_type type, uint64_t *state)
{
    wide least = least_of(type) < 0 ? -120 : 0, most = type == VP_I8 ? 127 : 255;
    return least + (most - least) * random_share(state);
}

static wide edges(const picture *image, size_t index, uint64_t seed, uint64_t *state)
{
    int64_t at[4];
    int component = sample_place(&image->info, index, at);
    uint64_t block = seed + (uint64_t)(at[0] / 7 + 1000 * (at[1] / 5) + 1000000 * (at[2] / 3));
    return (110 * random_share(&block) + 8 * random_share(state)) / (1 + component + 2 * at[3]);
}

static wide special(const picture *image, uint64_t *state)
{
    vp_type type = image->info.type;
    /* Few enough that most windows have none, even in a large image. */
    if (random_bits(state) % (8 + image->count / 6) > 0) return noise(type, state);
    const wide floating[] = {NAN, NAN, INFINITY, -INFINITY, -0.0, least_above_zero(type)};
    if (is_floating(type)) return floating[random_bits(state) % ROWS(floating)];
    return random_bits(state) % 2 ? least_of(type) : most_of(type);
}

static wide spread_widely(vp_type type, uint64_t *state)
{
    wide share = random_share(state);
    if (!is_floating(type)) return least_of(type) + share * (most_of(type) - least_of(type));
    return (2 * share - 1) * (type == VP_F16 ? most_of(type) : 1e12);
}

static wide tiny(vp_type type, uint64_t *state)
{
    int bits = type == VP_F64 ? 54 : type == VP_F32 ? 25 : type == VP_F16 ? 12 : 2;
    return (2 * random_share(state) - 1) * ldexp(1, bits) * least_above_zero(type);
}

/* Moves a sample to the next value of its type, either way, or leaves it. */
static void nudge(picture *image, size_t index, uint64_t *state)
{
    uint64_t bits = load_bits(image->info.type, image->samples, index);
    store_bits(image->info.type, image->samples, index, bits + random_bits(state) % 3 - 1);
}

static void set_bits(picture *image, size_t index, uint64_t *state)
{
    vp_type type = image->info.type;
    if (random_bits(state) % 3 == 0) {
        store_bits(type, image->samples, index, random_bits(state));
        return;
    }
    wide value = landmarks[random_bits(state) % ROWS(landmarks)];
    store_sample(type, image->samples, index, random_bits(state) % 2 ? value : -value);
    nudge(image, index, state);
}

void fill(picture *image, content kind, uint64_t seed)
{
    static const wide ties[] = {-1, -0.0, 0, 1, 2, 100};
    vp_type type = image->info.type;
    uint64_t state = seed;
    for (size_t i = 0; i < image->count; i++) {
        wide value;
        switch (kind) {
        case CONTENT_EDGES: value = edges(image, i, seed, &state); break;
        case CONTENT_TIES: value = ties[random_bits(&state) % ROWS(ties)]; break;
        case CONTENT_WIDE: value = spread_widely(type, &state); break;
        case CONTENT_SPECIAL: value = special(image, &state); break;
        case CONTENT_TINY: value = tiny(type, &state); break;
        case CONTENT_BITS: set_bits(image, i, &state); continue;
        default: value = noise(type, &state);
        }
        store_sample(type, image->samples, i, value);
    }
}

void fill_alike(picture *image, const picture *model, uint64_t seed)
{
    size_t step = model->count / image->count;
    for (size_t i = 0; i < image->count; i++) {
        wide value = picture_at(model, i * step);
        store_sample(image->info.type, image->samples, i, value);
        /* A step from 0 could be a NaN or a denormal, which are another content's business. */
        if (value != 0 && random_bits(&seed) % 4 == 0) nudge(image, i, &seed);
    }
}

void punch_holes(picture *image, uint64_t seed)
{
    for (size_t i = 0; i < image->count; i++)
        if (random_bits(&seed) % 3 == 0) store_sample(image->info.type, image->samples, i, 0);
}
