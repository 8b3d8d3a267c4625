# Reconstruction against exact projections, and what the harness cannot describe.
