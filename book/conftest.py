"""Under nbval, a verdict other than the catalogue's fails the notebook. Kernels inherit these settings."""

import os

os.environ["DRIFTLAB_STRICT"] = "1"
os.environ["DRIFTLAB_PROGRESS"] = "0"
