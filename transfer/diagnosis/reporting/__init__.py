"""Results as numbers, text and figures."""
