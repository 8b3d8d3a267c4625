filter_levels(band_loops)
filter_text(level_set band.h rate.h evolve.cl)
