"""Raw text to a network's inputs."""
