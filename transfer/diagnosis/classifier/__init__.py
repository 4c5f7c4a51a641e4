"""Features, the fault classifier, its training, and the decision rule."""
