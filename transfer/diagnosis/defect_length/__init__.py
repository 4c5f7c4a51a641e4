"""The length of a raceway defect, from the entry and exit events of the averaged ball passage."""
