filter_levels(runs)
filter_text(inventory partial.h lookup.cl inventory.cl)
filter_text(relabel partial.h lookup.cl relabel.cl)
