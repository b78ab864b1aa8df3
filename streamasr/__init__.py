"""Real-time speech recognition."""

import os

# onnxruntime reports usage to its maker unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
