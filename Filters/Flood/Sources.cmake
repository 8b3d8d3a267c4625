filter_text(flood_pack rule.h pack.cl)
filter_text(flood_unite forest.cl unite.cl)
filter_levels(unite)
