filter_levels(runs)
filter_text(label ../Flood/forest.cl touch.h label.cl)
