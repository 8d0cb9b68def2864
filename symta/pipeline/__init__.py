"""From automaton files to folders of results, one at a time or by the thousand."""
