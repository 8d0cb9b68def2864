"""Reports in LaTeX, and the summaries that notebooks and spreadsheets show."""
