"""Keyboard prediction: next words, completions, corrections and emoji."""
