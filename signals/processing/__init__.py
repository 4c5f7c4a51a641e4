"""Spectra, envelopes, noise floors, harmonic combs, order tracking, resampling and condition indicators."""
