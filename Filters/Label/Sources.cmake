filter_levels(paint)
filter_text(label ../Flood/forest.cl ../Flood/touch.h label.cl)
