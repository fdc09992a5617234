"""From the bytes of a file, a zip or a folder to a `Table`: one module a format."""
