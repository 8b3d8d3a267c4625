/* What a text in OpenCL C declares at its top level: its functions, their types, and its names.
 * It is read as it stands, without the preprocessor; judging it is left to the compiler. */
#ifndef VP_CORE_SOURCE_H
#define VP_CORE_SOURCE_H

#include "Core/text.h"

#include <voxpipe/kernel/row.h>

enum { VP_NAME_BYTES = 64, VP_MOST_PARAMETERS = 32, VP_MOST_ELEMENT_BYTES = 64 };

typedef enum vp_c_form { VP_C_OTHER, VP_C_VOID, VP_C_SCALAR, VP_C_VECTOR, VP_C_STRUCT } vp_c_form;

/* As a pixel, a value is `count` samples. A struct of mixed types counts as bytes. */
typedef struct vp_c_type {
    char name[VP_NAME_BYTES];
    vp_c_form form;
    vp_type sample;
    int count;
    int bytes, alignment; /* in the kernel, where a vector of three takes the room of four */
    /* The vp_type of the number that starts at each byte, or 0. */
    uint8_t numbers[VP_MOST_ELEMENT_BYTES];
} vp_c_type;

typedef struct vp_c_parameter {
    char name[VP_NAME_BYTES];
    vp_c_type type; /* for one like VP_INPUT(name), the macro's name */
    bool is_macro, is_pointer, is_const, is_local, is_global, is_constant;
} vp_c_parameter;

/* What a function's body names, itself or through the functions that it calls. */
enum {
    VP_USES_NEIGHBOURS = 1 << 0,
    VP_USES_OFFSETS = 1 << 1, /* neighbours other than the six with names */
    VP_USES_TABLE = 1 << 2
};

typedef struct vp_c_function {
    char name[VP_NAME_BYTES];
    bool is_kernel; /* it is a __kernel */
    unsigned uses;
    vp_c_type result;
    int count; /* only the first VP_MOST_PARAMETERS are described */
    vp_c_parameter parameters[VP_MOST_PARAMETERS];
    vp_engine_kernel code; /* `source` is NULL unless it is a VP_PIXEL_KERNEL or the like */
} vp_c_function;

typedef struct vp_source {
    struct vp_source *next;
    char *text;
    size_t length;
    const char *address; /* of a compiled kernel's copy, once that has been looked up */
    vp_c_function *functions;
    size_t function_count;
    vp_string names, macros; /* each is followed by a space */
    unsigned macro_uses;     /* what its directives name, which any function may therefore use */
} vp_source;

/* The text's description, which lasts as long as the context. It fails for two mistakes that
 * compilers explain badly or not at all: an unclosed body, and a missing return. Any thread. */
vp_status vp_context_source(vp_context *context, const char *text, const vp_source **source);
/* The same for a kernel, whose text is read only the first time. NULL if that does not declare it.
 */
vp_status vp_context_kernel(vp_context *context, const vp_engine_kernel *kernel,
                            const vp_c_function **function);
void vp_sources_free(vp_source *sources);

/* Adds the text, with its lines numbered from 1 in `file` unless that is NULL. A `suffix` other
 * than "" goes on each name that it declares, so that it can stand beside another text. Its
 * macros end with it. */
void vp_source_write(const vp_source *source, const char *file, const char *suffix, vp_string *out);

/* OpenCL C's name for a sample type; f16 is "half". */
const char *vp_c_name(vp_type type);

/* declarations.c: fills in all that follows from `text`. */
vp_status vp_source_scan(vp_source *source);

#endif
