/* Reads the top-level declarations of a text in OpenCL C. */
#include "Core/source.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/parameter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_TYPES = 64, MOST_STRUCT_BYTES = 1 << 16 };

typedef struct scanner {
    vp_source *source;
    const char *next;
    char token[VP_NAME_BYTES]; /* a name, a number or one character; "" at the end */
    vp_c_type types[MOST_TYPES];
    int type_count;
} scanner;

static unsigned uses_of_name(const char *name, size_t length)
{
    static const struct {
        const char *name;
        unsigned uses;
    } known[] = {
        {"vp_neighbour", VP_USES_NEIGHBOURS | VP_USES_OFFSETS},
        {"vp_neighbour_at", VP_USES_NEIGHBOURS | VP_USES_OFFSETS},
        {"vp_left", VP_USES_NEIGHBOURS},
        {"vp_right", VP_USES_NEIGHBOURS},
        {"vp_up", VP_USES_NEIGHBOURS},
        {"vp_down", VP_USES_NEIGHBOURS},
        {"vp_front", VP_USES_NEIGHBOURS},
        {"vp_back", VP_USES_NEIGHBOURS},
        {"vp_table", VP_USES_TABLE},
        {"vp_channel_entry", VP_USES_TABLE},
    };
    for (size_t i = 0; i < VP_COUNT(known); i++)
        if (strlen(known[i].name) == length && memcmp(known[i].name, name, length) == 0)
            return known[i].uses;
    return 0;
}

/* `at` is a directive's #. The framework's own macros stay. */
static void note_directive(vp_source *source, const char *at, const char *end)
{
    at += 1 + strspn(at + 1, " \t");
    if (strncmp(at, "define", 6) != 0) return;
    at += 6 + strspn(at + 6, " \t");
    if (vp_name_length(at) > 0 && strncasecmp(at, "vp_", 3) != 0)
        vp_string_add(&source->macros, "%.*s ", (int)vp_name_length(at), at);
    for (; at < end; at += vp_name_length(at) + 1)
        source->macro_uses |= uses_of_name(at, vp_name_length(at));
}

static const char *skip_blanks(vp_source *source, const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\v\f");
        if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (*at == '#' || strncmp(at, "//", 2) == 0) {
            const char *start = at;
            for (; *at && *at != '\n'; at++)
                if (*at == '\\' && at[1]) at += strncmp(at + 1, "\r\n", 2) == 0 ? 2 : 1;
            if (*start == '#') note_directive(source, start, at);
        } else {
            return at;
        }
    }
}

static bool is(const scanner *text, const char *token)
{
    return strcmp(text->token, token) == 0;
}

static bool is_word(const scanner *text)
{
    return vp_name_length(text->token) > 0;
}

static void advance_plainly(scanner *text)
{
    const char *at = skip_blanks(text->source, text->next);
    size_t length = vp_name_length(at);
    if (*at == '"' || *at == '\'') {
        for (length = 1; at[length] && at[length] != *at; length++)
            length += at[length] == '\\' && at[length + 1];
        length += at[length] != 0;
    }
    if (length == 0 && *at) length = 1;
    snprintf(text->token, sizeof text->token, "%.*s",
             (int)vp_least((int64_t)length, VP_NAME_BYTES - 1), at);
    text->next = at + length;
}

/* From an opening bracket of any kind to the token after its partner. */
static void skip_brackets(scanner *text)
{
    int depth = 0;
    do {
        depth += (is(text, "(") || is(text, "{") || is(text, "[")) -
                 (is(text, ")") || is(text, "}") || is(text, "]"));
        advance_plainly(text);
    } while (depth > 0 && *text->token);
}

static void skip_attributes(scanner *text)
{
    while (is(text, "__attribute__")) {
        advance_plainly(text);
        skip_brackets(text);
    }
}

static void advance(scanner *text)
{
    advance_plainly(text);
    skip_attributes(text);
}

static bool accept(scanner *text, const char *token)
{
    bool found = is(text, token);
    if (found) advance(text);
    return found;
}

static void declare(const scanner *text, const char *prefix, const char *name)
{
    if (vp_name_length(name) > 0) vp_string_add(&text->source->names, "%s%s ", prefix, name);
}

/* ---- Types ---- */

static vp_c_type type_called(const scanner *text, const char *name)
{
    for (int i = text->type_count; i-- > 0;)
        if (strcmp(text->types[i].name, name) == 0) return text->types[i];
    vp_c_type type = {.form = strcmp(name, "void") == 0 ? VP_C_VOID : VP_C_OTHER};
    snprintf(type.name, sizeof type.name, "%s", name);
    if (strcmp(name, "bool") == 0) name = "uchar";
    if (strcmp(name, "size_t") == 0) name = "ulong";
    for (vp_type sample = VP_U8; sample <= VP_F64; sample++) {
        size_t length = strlen(vp_c_name(sample));
        if (sample == VP_F16 || strncmp(name, vp_c_name(sample), length) != 0) continue;
        char *end = NULL;
        long count = name[length] ? strtol(name + length, &end, 10) : 1;
        if (end && (*end || !(count == 2 || count == 3 || count == 4 || count == 8 || count == 16)))
            continue;
        type.form = count == 1 ? VP_C_SCALAR : VP_C_VECTOR;
        type.sample = sample;
        type.count = (int)count;
        type.bytes = type.alignment = (int)vp_type_size(sample) * (count == 3 ? 4 : (int)count);
        for (size_t at = 0; at < (size_t)count * vp_type_size(sample) && at < sizeof type.numbers;
             at += vp_type_size(sample))
            type.numbers[at] = (uint8_t)sample;
    }
    return type;
}

static void remember(scanner *text, vp_c_type type, const char *name)
{
    snprintf(type.name, sizeof type.name, "%s", name);
    if (text->type_count < MOST_TYPES) text->types[text->type_count++] = type;
}

static bool skip_qualifiers(scanner *text, vp_c_parameter *into)
{
    static const char *const others[] = {"static",    "inline",       "VP_INLINE", "volatile",
                                         "restrict",  "extern",       "signed",    "__global",
                                         "global",    "__private",    "private",   "__read_only",
                                         "read_only", "__write_only", "write_only"};
    for (bool is_kernel = false;; advance(text)) {
        bool constant = is(text, "const") || is(text, "__constant") || is(text, "constant");
        bool local = is(text, "__local") || is(text, "local"),
             kernel = is(text, "__kernel") || is(text, "kernel");
        bool other = false;
        for (size_t i = 0; i < VP_COUNT(others); i++) other |= is(text, others[i]);
        if (!(constant || local || kernel || other)) return is_kernel;
        into->is_const |= constant && !into->is_pointer;
        into->is_local |= local;
        into->is_constant |= constant && !is(text, "const");
        into->is_global |= is(text, "__global") || is(text, "global");
        is_kernel |= kernel;
    }
}

static vp_c_type read_type(scanner *text, int depth);

static void add_member(vp_c_type *all, const vp_c_type *member, long count)
{
    if (member->form < VP_C_SCALAR || count < 1 || count > MOST_STRUCT_BYTES / member->bytes ||
        all->bytes > MOST_STRUCT_BYTES) {
        all->form = VP_C_OTHER;
        return;
    }
    all->sample = all->bytes == 0 || all->sample == member->sample ? member->sample : VP_U8;
    int first = (int)vp_round_up(all->bytes, member->alignment);
    all->bytes = (int)(first + member->bytes * count);
    for (int at = first; at < all->bytes && at < VP_MOST_ELEMENT_BYTES; at++)
        all->numbers[at] = member->numbers[(at - first) % member->bytes];
    all->alignment = (int)vp_most(all->alignment, member->alignment);
}

/* From after the opening brace. */
static void read_members(scanner *text, vp_c_type *all, int depth)
{
    while (*text->token && !accept(text, "}")) {
        skip_qualifiers(text, &(vp_c_parameter){0});
        vp_c_type member = read_type(text, depth + 1);
        do {
            long count = is_word(text) ? 1 : 0;
            advance(text);
            while (accept(text, "[")) {
                count = vp_least(count, MOST_STRUCT_BYTES) *
                        vp_least(strtol(text->token, NULL, 0), MOST_STRUCT_BYTES);
                advance(text);
                if (!accept(text, "]")) count = 0;
            }
            add_member(all, &member, count);
        } while (accept(text, ","));
        if (!accept(text, ";")) all->form = VP_C_OTHER;
    }
    if (all->bytes == 0) all->form = VP_C_OTHER;
    if (all->form != VP_C_STRUCT) return;
    all->bytes = (int)vp_round_up(all->bytes, all->alignment);
    all->count = all->bytes / (int)vp_type_size(all->sample);
}

static void read_enumerators(scanner *text)
{
    for (bool first = true; *text->token && !accept(text, "}"); advance(text)) {
        if (first) declare(text, "", text->token);
        first = is(text, ",");
    }
}

static vp_c_type read_tagged(scanner *text, int depth)
{
    char name[VP_NAME_BYTES], tag[VP_NAME_BYTES] = "";
    bool is_struct = is(text, "struct"), is_enum = is(text, "enum");
    advance(text);
    if (is_word(text)) {
        memcpy(tag, text->token, sizeof tag);
        advance(text);
    }
    snprintf(name, sizeof name, "struct %.56s", tag);
    if (!accept(text, "{")) return type_called(text, is_enum ? "int" : name);
    declare(text, "", tag);
    if (is_enum) {
        read_enumerators(text);
        return type_called(text, "int");
    }
    vp_c_type type = {.form = is_struct ? VP_C_STRUCT : VP_C_OTHER, .alignment = 1};
    if (depth < 8) read_members(text, &type, depth);
    if (*tag) remember(text, type, name);
    return type;
}

static vp_c_type read_type(scanner *text, int depth)
{
    if (is(text, "struct") || is(text, "union") || is(text, "enum"))
        return read_tagged(text, depth);
    bool is_unsigned = accept(text, "unsigned");
    bool sized = is(text, "char") || is(text, "short") || is(text, "long");
    if (is_unsigned && !sized && !is(text, "int")) return type_called(text, "uint");
    char name[VP_NAME_BYTES + 1];
    snprintf(name, sizeof name, "%s%s", is_unsigned ? "u" : "", text->token);
    advance(text);
    if (sized) accept(text, "int");
    return type_called(text, name);
}

/* ---- Functions ---- */

static void read_parameter(scanner *text, vp_c_parameter *parameter)
{
    skip_qualifiers(text, parameter);
    if (is_word(text)) parameter->type = read_type(text, 0);
    parameter->is_macro = accept(text, "(");
    do skip_qualifiers(text, parameter);
    while (accept(text, "*") && (parameter->is_pointer = true));
    if (is_word(text)) memcpy(parameter->name, text->token, sizeof parameter->name);
    for (int depth = parameter->is_macro;
         *text->token && (depth > 0 || !(is(text, ",") || is(text, ")"))); advance(text))
        depth += is(text, "(") - is(text, ")");
}

static vp_status add_function(scanner *text, const vp_c_function *function)
{
    vp_source *source = text->source;
    vp_c_function *grown = realloc(source->functions, (source->function_count + 1) * sizeof *grown);
    if (!grown) return vp_fail_memory();
    source->functions = grown;
    grown[source->function_count++] = *function;
    return VP_OK;
}

static unsigned uses_of_token(const scanner *text)
{
    unsigned uses = uses_of_name(text->token, strlen(text->token));
    for (size_t i = 0; i < text->source->function_count; i++) {
        const vp_c_function *other = &text->source->functions[i];
        if (!other->code.source && is(text, other->name)) uses |= other->uses;
    }
    return uses;
}

/* The preprocessor could supply what seems to be missing, so then nothing is judged. */
static vp_status read_body(scanner *text, vp_c_function *function)
{
    int depth = 0;
    bool returns = false;
    do {
        depth += is(text, "{") - is(text, "}");
        returns |= is(text, "return");
        function->uses |= uses_of_token(text);
        advance_plainly(text);
    } while (depth > 0 && *text->token);
    if (text->source->macros.text || strstr(text->source->text, "#if")) return VP_OK;
    if (depth > 0)
        return vp_fail(VP_ERR_ARGUMENT, "the body of '%s' is not closed: a } is missing",
                       function->name);
    bool must_return = function->code.source ? function->code.form == VP_FORM_PIXEL
                                             : function->result.form >= VP_C_SCALAR;
    return must_return && !returns
               ? vp_fail(VP_ERR_ARGUMENT, "'%s' has no return statement", function->name)
               : VP_OK;
}

/* From after its opening bracket. */
static vp_status read_function(scanner *text, vp_c_function *function)
{
    for (bool more = !is(text, ")"); more; more = accept(text, ",")) {
        vp_c_parameter parameter = {0};
        read_parameter(text, &parameter);
        if (parameter.type.form == VP_C_VOID && !parameter.is_pointer) continue;
        if (function->count < VP_MOST_PARAMETERS) function->parameters[function->count] = parameter;
        function->count++;
    }
    advance(text);
    if (!is(text, "{")) return VP_OK;
    vp_status status = read_body(text, function);
    return status != VP_OK ? status : add_function(text, function);
}

/* VP_PIXEL_KERNEL(name, at) and the like, from after the macro's name. */
static vp_status read_kernel(scanner *text, vp_c_function *function, vp_form form)
{
    accept(text, "(");
    memcpy(function->name, text->token, sizeof function->name);
    declare(text, "kernel_", function->name);
    declare(text, "block_", function->name);
    function->code = (vp_engine_kernel){VP_KERNEL_VERSION, .source = text->source->text,
                                        .form = form, .is_text = true};
    return read_function(text, function);
}

static vp_status read_declaration(scanner *text, vp_c_function *function)
{
    static const char *const kernels[] = {[VP_FORM_PIXEL] = "VP_PIXEL_KERNEL",
                                          [VP_FORM_BLOCK] = "VP_BLOCK_KERNEL",
                                          [VP_FORM_REDUCE] = "VP_REDUCE_KERNEL"};
    skip_attributes(text);
    for (size_t form = 0; form < VP_COUNT(kernels); form++)
        if (accept(text, kernels[form])) return read_kernel(text, function, (vp_form)form);
    vp_c_parameter qualities = {0};
    bool is_typedef = accept(text, "typedef");
    function->is_kernel = skip_qualifiers(text, &qualities);
    if (is_word(text)) function->result = read_type(text, 0);
    do skip_qualifiers(text, &qualities);
    while (accept(text, "*") && (qualities.is_pointer = true));
    if (is_word(text)) {
        memcpy(function->name, text->token, sizeof function->name);
        declare(text, "", function->name);
        advance(text);
        if (qualities.is_pointer || is(text, "[")) function->result.form = VP_C_OTHER;
        if (is_typedef) remember(text, function->result, function->name);
        if (!is_typedef && accept(text, "(")) return read_function(text, function);
    }
    /* A body after something that is not understood, such as a macro, ends it too. */
    for (bool ended = false; *text->token && !ended;) {
        ended = is(text, ";") || is(text, "{");
        bool comma = is(text, ",");
        skip_brackets(text);
        if (comma) declare(text, "", text->token);
    }
    return VP_OK;
}

vp_status vp_source_scan(vp_source *source)
{
    struct {
        scanner text;
        vp_c_function function;
    } *room = calloc(1, sizeof *room);
    if (!room) return vp_fail_memory();
    room->text.source = source;
    room->text.next = source->text;
    advance(&room->text);
    vp_status status = VP_OK;
    while (*room->text.token && status == VP_OK) {
        memset(&room->function, 0, sizeof room->function);
        status = read_declaration(&room->text, &room->function);
    }
    free(room);
    for (size_t i = 0; i < source->function_count; i++)
        source->functions[i].code.name = source->functions[i].name;
    return source->names.failed || source->macros.failed ? vp_fail_memory() : status;
}
