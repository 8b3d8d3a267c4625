/* The plans, and the loops for single lines. Only this file builds pocketfft's tables, so no code
 * that all levels share is compiled with instructions that a processor may lack. */
#define VP_LINE_BYTES 0
#define VP_LINE_LOOPS vp_line_loops_scalar
#include "lines.hpp"

using vp_fourier::line_plan;

template <typename T> static void *new_plan(size_t length, bool real)
{
    std::unique_ptr<line_plan<T>> plan(new line_plan<T>{
        length, real, pocketfft::detail::pocketfft_c<T>(real ? length / 2 : length), {}});
    for (size_t k = 0; real && k <= length / 4; k++) {
        double angle = 2 * M_PI * double(k) / double(length);
        plan->turns.emplace_back(T(-sin(angle)), T(-cos(angle)));
    }
    return plan.release();
}

void *vp_line_plan_new(bool doubles, size_t length, bool real)
try {
    return doubles ? new_plan<double>(length, real) : new_plan<float>(length, real);
} catch (const std::exception &) {
    return nullptr;
}

void vp_line_plan_free(bool doubles, void *plan)
{
    if (doubles)
        delete static_cast<line_plan<double> *>(plan);
    else
        delete static_cast<line_plan<float> *>(plan);
}
