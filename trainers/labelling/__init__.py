"""Labelling a table in the page: the stored work, the model that learns along, and what to ask next."""
