"""Sets of recordings: discovery, manifests, summaries and export."""
