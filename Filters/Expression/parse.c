/* Reads an expression by recursive descent, with C's precedence. */
#include "program.h"

#include "Core/checked.h"
#include "Core/parameter.h"
#include "Core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ROW(name, operands, spelling) {#name, operands, spelling},
const vp_expr_operation vp_expr_operations[] = {VP_EXPR_OPERATIONS(ROW)};

/* Where one spelling begins another, the longer comes first. */
static const struct {
    const char *spelling;
    int precedence;
    vp_expr_code code;
} infixes[] = {
    {"||", 1, VP_EXPR_either},  {"&&", 2, VP_EXPR_both},    {"==", 3, VP_EXPR_equal},
    {"!=", 3, VP_EXPR_unequal}, {"<=", 4, VP_EXPR_at_most}, {">=", 4, VP_EXPR_at_least},
    {"<", 4, VP_EXPR_less},     {">", 4, VP_EXPR_greater},  {"+", 5, VP_EXPR_add},
    {"-", 5, VP_EXPR_subtract}, {"*", 6, VP_EXPR_multiply}, {"/", 6, VP_EXPR_divide},
    {"%", 6, VP_EXPR_fmod},
};

static const struct {
    const char *name;
    vp_expr_code code;
    double argument;
} values[] = {
    {"a", VP_EXPR_INPUT, 0},           {"b", VP_EXPR_INPUT, 1},      {"c", VP_EXPR_INPUT, 2},
    {"d", VP_EXPR_INPUT, 3},           {"x", VP_EXPR_INDEX, 0},      {"y", VP_EXPR_INDEX, 1},
    {"z", VP_EXPR_INDEX, 2},           {"t", VP_EXPR_INDEX, 3},      {"pi", VP_EXPR_NUMBER, M_PI},
    {"inf", VP_EXPR_NUMBER, INFINITY}, {"nan", VP_EXPR_NUMBER, NAN},
};

/* What other languages have. */
static const struct {
    const char *spelling, *advice;
} strangers[] = {
    {"**", "for a power, write pow(a, 2)"},
    {"^", "for a power, write pow(a, 2)"},
    {"<<", "values are floating-point; multiply by a power of 2"},
    {">>", "values are floating-point; divide by a power of 2"},
    {"&", "values are floating-point; for \"and\", write &&"},
    {"|", "values are floating-point; for \"or\", write ||"},
    {"~", "values are floating-point; for \"not\", write !"},
    {"=", "to compare, write =="},
};

typedef struct parser {
    const char *text, *at;
    const bool *connected;
    vp_expr_program *program;
    int nesting, stack; /* the constructs that are open, and the values that are waiting */
} parser;

/* Always false. The message shows the text around `at`, with a mark under that. */
VP_PRINTF(3, 4) static bool fail(const parser *in, const char *at, const char *format, ...)
{
    enum { AROUND = 36 };
    char cause[256], line[2 * AROUND + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    int before = (int)vp_least(at - in->text, AROUND);
    size_t length = strnlen(at - before, sizeof line - 1);
    /* A character of several bytes is left out rather than cut. */
    while (length > (size_t)before && ((at - before)[length] & 0xc0) == 0x80) length--;
    for (size_t i = 0; i < length; i++)
        line[i] = (char)((unsigned char)(at - before)[i] < ' ' ? ' ' : (at - before)[i]);
    line[length] = '\0';
    const char *dots = at - before > in->text ? "..." : "";
    vp_fail(VP_ERR_ARGUMENT, "at character %td of the expression, %s:\n  %s%s%s\n  %*s",
            at - in->text + 1, cause, dots, line, (at - before)[length] ? "..." : "",
            (int)strlen(dots) + before + 1, "^");
    return false;
}

static bool sees(parser *in, const char *token)
{
    in->at += strspn(in->at, " \t\r\n");
    return strncmp(in->at, token, strlen(token)) == 0;
}

static bool takes(parser *in, const char *token)
{
    if (!sees(in, token)) return false;
    in->at += strlen(token);
    return true;
}

static bool fail_expected(parser *in, const char *what)
{
    for (size_t i = 0; i < VP_COUNT(strangers); i++)
        if (sees(in, strangers[i].spelling) && !sees(in, "&&") && !sees(in, "||") &&
            !sees(in, "=="))
            return fail(in, in->at, "there is no operator %s (%s)", strangers[i].spelling,
                        strangers[i].advice);
    return fail(in, in->at, "expected %s%s", what, *in->at ? "" : ", but it ends");
}

static bool expect(parser *in, const char *token, const char *what)
{
    return takes(in, token) || fail_expected(in, what);
}

static bool fail_depth(const parser *in, const char *at)
{
    return fail(in, at, "it is nested more than %d deep", VP_EXPR_MOST_DEPTH);
}

static bool emit(parser *in, const char *at, vp_expr_code code, double argument)
{
    vp_expr_program *program = in->program;
    if (program->count == VP_EXPR_MOST_STEPS)
        return fail(in, at, "it has more than %d values and operations", VP_EXPR_MOST_STEPS);
    in->stack += 1 - (code < VP_EXPR_NUMBER ? vp_expr_operations[code].operands : 0);
    if (in->stack > VP_EXPR_MOST_DEPTH) return fail_depth(in, at);
    program->steps[program->count][0] = code;
    program->steps[program->count++][1] = argument;
    return true;
}

static bool conditional(parser *in);

static bool nested(parser *in, bool (*rule)(parser *in))
{
    if (++in->nesting > VP_EXPR_MOST_DEPTH) return fail_depth(in, in->at - 1);
    bool read = rule(in);
    in->nesting--;
    return read;
}

static bool call(parser *in, const char *start, vp_expr_code code)
{
    const vp_expr_operation *function = &vp_expr_operations[code];
    if (!expect(in, "(", "( after a function's name")) return false;
    int count = 0;
    for (bool more = !sees(in, ")"); more; more = takes(in, ","), count++)
        if (!nested(in, conditional)) return false;
    if (!expect(in, ")", "an operator, a comma or )")) return false;
    if (count == function->operands) return emit(in, start, code, 0);
    return fail(in, start, "%s takes %d argument%s, not %d", function->spelling, function->operands,
                function->operands == 1 ? "" : "s", count);
}

static bool name(parser *in)
{
    const char *start = in->at;
    in->at += vp_name_length(start);
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)vp_least(in->at - start, sizeof word), start);
    for (size_t i = 0; i < VP_COUNT(values); i++) {
        if (strcmp(word, values[i].name) != 0) continue;
        if (values[i].code == VP_EXPR_INPUT && !in->connected[(int)values[i].argument])
            return fail(in, start, "%s is not connected (add %s=@name)", word, word);
        return emit(in, start, values[i].code, values[i].argument);
    }
    if (strcmp(word, "fabs") == 0) return call(in, start, VP_EXPR_abs);
    vp_spelling spelling = {.word = word};
    for (int code = VP_EXPR_abs; code < VP_EXPR_NUMBER; code++) {
        if (strcmp(word, vp_expr_operations[code].spelling) == 0)
            return call(in, start, (vp_expr_code)code);
        vp_spelling_offer(&spelling, vp_expr_operations[code].spelling);
    }
    if (!sees(in, "("))
        return fail(in, start, "'%s' is none of a, b, c, d, x, y, z, t, pi, inf and nan", word);
    if (!vp_spelling_is_near(&spelling)) return fail(in, start, "there is no function '%s'", word);
    return fail(in, start, "there is no function '%s' (did you mean '%s'?)", word,
                spelling.nearest);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool operand(parser *in)
{
    if (takes(in, "(")) return nested(in, conditional) && expect(in, ")", "an operator or )");
    const char *start = in->at;
    if (takes(in, "+")) return nested(in, operand);
    if (takes(in, "!")) return nested(in, operand) && emit(in, start, VP_EXPR_invert, 0);
    if (takes(in, "-")) {
        if (!nested(in, operand)) return false;
        /* A number's sign is a part of the number, and not of the form that is compiled. */
        double *last = in->program->steps[in->program->count - 1];
        if (last[0] != VP_EXPR_NUMBER) return emit(in, start, VP_EXPR_negate, 0);
        last[1] = -last[1];
        return true;
    }
    if (!is_digit(start[*start == '.']))
        return vp_name_length(start) > 0 ? name(in) : fail_expected(in, "a value");
    double number = vp_text_to_number(start, &in->at);
    if (!isfinite(number)) return fail(in, start, "the number is too large");
    return emit(in, start, VP_EXPR_NUMBER, number);
}

/* Operands joined by operators of at least that precedence. */
static bool infix(parser *in, int least)
{
    if (!operand(in)) return false;
    while (!sees(in, "**") && !sees(in, "<<") && !sees(in, ">>")) {
        size_t i = 0;
        while (i < VP_COUNT(infixes) && !sees(in, infixes[i].spelling)) i++;
        if (i == VP_COUNT(infixes) || infixes[i].precedence < least) break;
        const char *start = in->at;
        in->at += strlen(infixes[i].spelling);
        if (!infix(in, infixes[i].precedence + 1) || !emit(in, start, infixes[i].code, 0))
            return false;
    }
    return true;
}

static bool conditional(parser *in)
{
    if (!infix(in, 1)) return false;
    if (!takes(in, "?")) return true;
    const char *start = in->at - 1;
    return nested(in, conditional) && expect(in, ":", "an operator or the : of ?:") &&
           nested(in, conditional) && emit(in, start, VP_EXPR_choose, 0);
}

vp_status vp_expr_parse(const char *text, const bool connected[VP_MAX_INPUTS],
                        vp_expr_program *program)
{
    parser in = {text, text, connected, program};
    program->count = 0;
    if (!conditional(&in)) return VP_ERR_ARGUMENT;
    if (!*in.at) return VP_OK;
    if (*in.at == ')')
        fail(&in, in.at, "this ) has no (");
    else
        fail_expected(&in, "an operator");
    return VP_ERR_ARGUMENT;
}
