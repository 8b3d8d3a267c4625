filter_levels(distance)
filter_text(distance distance.cl)
