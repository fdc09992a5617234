"""How the recipes that are more than a list of networks go about their training."""
