"""Scripts that rebuild the ready models from public corpora."""
