"""Generators that several test modules share."""
