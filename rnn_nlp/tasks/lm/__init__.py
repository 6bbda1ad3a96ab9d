"""Language modelling: a stacked recurrent network that predicts the next token."""
