"""The models, and what runs them."""

import os

# Both libraries read these on import, and would otherwise report their use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
