"""Network inputs: windows, envelope order spectra and augmentation."""
