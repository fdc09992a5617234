"""Who may see and spend what."""
