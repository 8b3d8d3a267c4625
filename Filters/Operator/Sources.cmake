filter_kernels(vectors)
filter_kernels(chebyshev)
filter_text(scan scan.cl)
