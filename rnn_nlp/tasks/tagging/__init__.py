"""Tagging: parts of speech, entities and slots."""
