"""The public functions and their results. `nnwalk` exports them lazily."""
