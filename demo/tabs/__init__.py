"""One file a tab, composed from panels."""
