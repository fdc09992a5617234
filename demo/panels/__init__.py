"""Parts of a tab, each written once."""
