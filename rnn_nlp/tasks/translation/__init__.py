"""Translation: a bidirectional encoder and a stacked decoder with attention."""
