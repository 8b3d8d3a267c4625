filter_text(flood_pack rule.h pack.cl)
filter_text(flood forest.cl touch.h unite.cl flood.cl)
filter_levels(unite)
