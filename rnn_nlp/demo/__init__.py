"""A local page with a tab for each task, on Gradio."""

import os

# Gradio reads this as it is imported, and would report to its makers.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
