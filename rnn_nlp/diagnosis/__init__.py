"""How gradients and memory travel through a recurrent network."""
