filter_levels(paint)
filter_text(label ../Flood/forest.cl ../Flood/touch.h ../Flood/unite.cl label.cl)
