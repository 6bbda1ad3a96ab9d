"""Sentiment, and any other classification of whole texts."""
