"""Everything that knows Gradio."""
