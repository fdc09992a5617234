"""The public data sets: where they come from, and one loader for each."""
