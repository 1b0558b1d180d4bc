"""The environment in which chapters are executed for a page."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from ipykernel.kernelspec import write_kernel_spec

from driftlab.evidence.verdicts import STRICT


@contextmanager
def this_python_as_kernel() -> Iterator[None]:
    """Chapters ask for the kernel "python3", which a user may have pointed at a Python without driftlab."""
    with tempfile.TemporaryDirectory() as folder:
        write_kernel_spec(Path(folder, "kernels", "python3"), extra_arguments=["--log-level=ERROR"])
        settings = {
            "JUPYTER_PATH": folder,
            STRICT: "0",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
        with mock.patch.dict(os.environ, settings):
            yield
