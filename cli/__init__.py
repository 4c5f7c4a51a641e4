"""The `ballpass` commands: parse, call, print."""
