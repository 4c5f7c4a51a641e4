"""The recipe of the built-in model: random rigs and domain randomisation, with no measured recording."""
