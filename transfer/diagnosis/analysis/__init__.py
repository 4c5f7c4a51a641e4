"""Signal analysis of a recording: validation, segments, shaft speed, spectra and fault frequency fits."""
