"""One module per file format. Each has a context manager `open_contents(path)` that yields `FileContents`."""
