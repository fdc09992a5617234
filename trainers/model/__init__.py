"""A trained model: its card, its folder, its blend and its answers."""
