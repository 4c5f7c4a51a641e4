"""The training pipeline, its loop, devices and checkpoints."""
