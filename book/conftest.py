"""Under nbval, a verdict other than the catalogue's fails the notebook. Kernels inherit these settings."""

import os

os.environ["DRIFTLAB_STRICT"] = "1"
os.environ["DRIFTLAB_PROGRESS"] = "0"
# Kernels share the cores, and BLAS threads spin while they wait for one.
os.environ["OMP_NUM_THREADS"] = "1"
