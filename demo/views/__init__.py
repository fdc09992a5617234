"""Data to HTML, SVG or a figure, with no events."""
