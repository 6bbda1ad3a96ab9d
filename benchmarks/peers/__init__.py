"""Other tools, each with its own tuned recipe. Each prints one JSON object."""
