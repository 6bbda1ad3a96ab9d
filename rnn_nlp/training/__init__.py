"""The one trainer, and the way from files to a finished model folder."""
