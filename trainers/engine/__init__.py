"""The one training loop and all around it: recipes, runs, jobs, model folders and metrics."""
