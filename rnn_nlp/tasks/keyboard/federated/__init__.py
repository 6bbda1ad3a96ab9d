"""Training a keyboard on text that stays with its clients, by federated averaging on Flower."""

import os

# Flower reads this as it is imported, and would report to its makers.
os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ.setdefault("GRPC_VERBOSITY", "none")
