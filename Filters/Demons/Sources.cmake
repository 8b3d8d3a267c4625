filter_levels(stages)
filter_text(demons determinant.h stage.h lane.cl stages.h demons.cl)
filter_levels(jacobian)
filter_text(jacobian determinant.h jacobian.cl)
