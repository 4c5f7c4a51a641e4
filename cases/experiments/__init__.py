"""The named experiments: their definitions, their cached runs, and their tables and reports."""
