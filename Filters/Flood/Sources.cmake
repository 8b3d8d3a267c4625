filter_text(flood_pack pack.cl)
filter_text(flood_unite unite.cl)
