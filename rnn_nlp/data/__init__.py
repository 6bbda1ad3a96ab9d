"""Reading, tokenizing and batching. Nothing here imports Keras."""
