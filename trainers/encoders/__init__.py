"""Pretrained encoders: finding one, reading texts with it, and the members that are built on it."""
