"""The full solver: rings, housing, balls and cage are all meshed, and touch through frictional contact."""
