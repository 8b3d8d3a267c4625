filter_kernels(vectors)
filter_text(scan scan.cl)
