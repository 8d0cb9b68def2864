"""Trees, words and DAGs, and the one fold that evaluates them."""
