"""From a network's step functions to a TFLite file of builtin operators."""
