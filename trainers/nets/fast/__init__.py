"""Layers that are written for speed.

Each opens with its plain meaning: what it computes on a `Symbol`, in standard operations. Exports use that.
What follows is the fast way to the same numbers. It works out row numbers in NumPy, which no graph can do.
"""
