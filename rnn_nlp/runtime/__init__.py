"""Model folders, LiteRT calls and decoding. Nothing here imports Keras or TensorFlow."""
