filter_levels(register)
filter_text(register sample.h register.cl)
