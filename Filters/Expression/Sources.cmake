filter_kernels(expr)
filter_text(expr_functions functions.h)
