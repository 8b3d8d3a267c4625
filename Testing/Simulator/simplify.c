/* Calls LLVM's C interface by name, as its headers need not be installed. */
#include "Testing/Simulator/simplify.h"

#include <check.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

typedef void *handle;
enum { VECTOR_KIND = 13 }; /* LLVMVectorTypeKind */

static void (*find(const char *name))(void)
{
    void (*function)(void);
    *(void **)&function = dlsym(RTLD_DEFAULT, name);
    if (!function) ck_abort_msg("Oclgrind has not loaded %s", name);
    return function;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types */
#define LLVM(name, result, ...) ((result(*)(__VA_ARGS__))find("LLVM" #name))
#define GET(name, of) LLVM(name, handle, handle)(of)

#define BUILD(name, a, b)                                                                          \
    LLVM(Build##name, handle, handle, handle, handle, const char *)(builder, a, b, "")

static handle operand(handle instruction, unsigned which)
{
    return LLVM(GetOperand, handle, handle, unsigned)(instruction, which);
}

static handle funnel_shift(handle builder, handle call, bool left)
{
    handle type = GET(TypeOf, call), high = operand(call, 0), low = operand(call, 1);
    const unsigned bits = LLVM(GetIntTypeWidth, unsigned, handle)(type);
    handle one = LLVM(ConstInt, handle, handle, unsigned long long, int)(type, 1, 0);
    handle most = LLVM(ConstInt, handle, handle, unsigned long long, int)(type, bits - 1, 0);
    LLVM(PositionBuilderBefore, void, handle, handle)(builder, call);
    handle shift = BUILD(And, operand(call, 2), most), rest = BUILD(Sub, most, shift);
    high = left ? BUILD(Shl, high, shift) : BUILD(Shl, BUILD(Shl, high, one), rest);
    low = left ? BUILD(LShr, BUILD(LShr, low, one), rest) : BUILD(LShr, low, shift);
    return BUILD(Or, high, low);
}

/* Oclgrind divides the store of a vector into one of an undefined vector, and then one for each
 * lane. With zeros in that, its alignment is still checked. */
static void define_lanes(handle store)
{
    handle value = operand(store, 0), type = GET(TypeOf, value), lanes[16];
    const bool in_part = GET(IsAConstantVector, value);
    if (LLVM(GetTypeKind, int, handle)(type) != VECTOR_KIND ||
        !(in_part || GET(IsAUndefValue, value)))
        return;
    const unsigned count = LLVM(GetVectorSize, unsigned, handle)(type);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = in_part && !GET(IsAUndefValue, operand(value, i))
                       ? operand(value, i)
                       : GET(ConstNull, GET(GetElementType, type));
    LLVM(SetOperand, void, handle, unsigned, handle)
    (store, 0, LLVM(ConstVector, handle, handle *, unsigned)(lanes, count));
}

static void simplify_block(handle builder, handle block)
{
    for (handle each = GET(GetFirstInstruction, block), next; each; each = next) {
        next = GET(GetNextInstruction, each);
        if (GET(IsAStoreInst, each)) define_lanes(each);
        const char *callee =
            GET(IsACallInst, each) ? GET(GetValueName, GET(GetCalledValue, each)) : "";
        handle other = GET(IsAFreezeInst, each)     ? operand(each, 0)
                       : strstr(callee, "llvm.fsh") ? funnel_shift(builder, each, callee[8] == 'l')
                                                    : NULL;
        if (other) LLVM(ReplaceAllUsesWith, void, handle, handle)(each, other);
        if (other || strstr(callee, "noalias.scope") || strstr(callee, "llvm.dbg."))
            LLVM(InstructionEraseFromParent, void, handle)(each);
    }
}

const unsigned char *simplify_bitcode(const unsigned char *bitcode, size_t *bytes)
{
    static handle written;
    handle context = LLVM(ContextCreate, handle, void)(), module = NULL;
    handle given = LLVM(CreateMemoryBufferWithMemoryRange, handle, const void *, size_t,
                        const char *, int)(bitcode, *bytes, "", 0);
    ck_assert(
        !LLVM(ParseBitcodeInContext2, int, handle, handle, handle *)(context, given, &module));
    handle options = LLVM(CreatePassBuilderOptions, handle, void)();
    ck_assert(!LLVM(RunPasses, handle, handle, const char *, handle,
                    handle)(module, "scalarizer,early-cse,dce", NULL, options));
    handle builder = GET(CreateBuilderInContext, context);
    for (handle code = GET(GetFirstFunction, module); code; code = GET(GetNextFunction, code))
        for (handle block = GET(GetFirstBasicBlock, code); block;
             block = GET(GetNextBasicBlock, block))
            simplify_block(builder, block);
    LLVM(DisposeBuilder, void, handle)(builder);
    if (written) LLVM(DisposeMemoryBuffer, void, handle)(written);
    written = GET(WriteBitcodeToMemoryBuffer, module);
    LLVM(DisposePassBuilderOptions, void, handle)(options);
    LLVM(DisposeMemoryBuffer, void, handle)(given);
    LLVM(ContextDispose, void, handle)(context);
    *bytes = LLVM(GetBufferSize, size_t, handle)(written);
    return GET(GetBufferStart, written);
}
