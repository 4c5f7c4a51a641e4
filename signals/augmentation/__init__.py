"""Random interference: everything in a signal that is not a bearing fault."""
