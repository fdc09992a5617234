"""Texts that must pass: a user's list for each tab, and how each model does on it."""
