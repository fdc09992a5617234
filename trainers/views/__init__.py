"""Data to HTML and SVG, with no Gradio: what the page and an exported site both show."""
