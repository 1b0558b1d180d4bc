"""The one executor of notebooks: for the book, a rerun and a course."""

import logging
from collections.abc import Callable, Iterator, Mapping
from multiprocessing import TimeoutError
from multiprocessing.pool import ThreadPool
from typing import Any

import nbformat
import papermill
from ipykernel.kernelspec import make_ipkernel_cmd
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from driftlab.evidence.verdicts import STRICT
from driftlab.machinery import progress
from driftlab.machinery.driver import usable_cores
from driftlab.machinery.figures import NARROW_SWITCH
from driftlab.machinery.interrupts import heeding_interrupts
from driftlab.publishing.chapters import Notebook
from driftlab.publishing.errors import PublishingError
from driftlab.sweeps.archives import REQUIRED

#: A chapter may take a gigabyte or two, and its simulations use every core anyway.
MAX_KERNELS = 4
KERNEL_OPTIONS = ["--log-level=ERROR", "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)"]
SETTINGS = {STRICT: "0", progress.SWITCH: "0", "MPLBACKEND": "module://matplotlib_inline.backend_inline"}


def execute_all(
    notebooks: Mapping[str, Notebook],
    *,
    bar: str = "",
    for_the_book: bool = False,
    meanwhile: Callable[[], object] = bool,
) -> Iterator[tuple[str, Notebook]]:
    """Yield each name with its executed notebook, as it finishes. The names are for error messages.

    They run in the current folder, where a parameter that names a file is looked up.

    :param bar: the label of a progress bar.
    :param for_the_book: whether figures also come in their form for phones, and archives must be usable.
    :param meanwhile: work for this thread, while it would only wait.
    """
    kernels = min(len(notebooks), usable_cores(), MAX_KERNELS)
    if not kernels:
        return
    # We report failures ourselves. After a signal, asyncio may log the death of a kernel.
    for noisy in ("papermill", "asyncio"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    options = {
        # BLAS threads spin while they wait, so kernels that share cores get one each.
        "kernel_manager_class": this_python(
            SETTINGS
            | dict.fromkeys([NARROW_SWITCH, REQUIRED], str(int(for_the_book)))
            | ({"OMP_NUM_THREADS": "1"} if kernels > 1 else {})
        ),
        "progress_bar": bool(bar) and progress.someone_is_watching() and {"desc": bar, "leave": False},
    }
    # Off the main thread, or nbclient would take over Ctrl-C. Nothing waits for a pool's daemon threads.
    with ThreadPool(kernels) as pool:
        finished = pool.imap_unordered(lambda job: _execute(*job, options), notebooks.items())
        with heeding_interrupts():
            meanwhile()
        while True:
            try:
                yield finished.next(timeout=0.1)  # Windows cannot interrupt an endless wait
            except TimeoutError:
                continue
            except StopIteration:
                return


def this_python(settings: dict[str, str]) -> type[AsyncKernelManager]:
    """Chapters ask for the kernel "python3", which a user may have pointed at a Python without driftlab."""

    class Manager(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=make_ipkernel_cmd(extra_arguments=KERNEL_OPTIONS), env=settings)

    return Manager


def _execute(name: str, notebook: Notebook, options: dict[str, Any]) -> tuple[str, Notebook]:
    try:
        executed = papermill.execute_notebook(
            nbformat.v4.to_notebook_json(notebook),
            None,
            language="python",
            shutdown_kernel="immediate",
            record_timing=False,
            **options,
        )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.evalue} ({error.ename} in code cell {error.exec_count})"
    except DeadKernelError:
        cause = "its Python process died, perhaps for lack of memory"
    else:
        # papermill adds clock times and empty tags, and the book's cache would take that for another notebook.
        del executed.metadata["papermill"]
        for after, before in zip(executed.cells, notebook["cells"], strict=True):
            after.metadata = before["metadata"]
        return name, executed
    raise PublishingError(f"{name} failed: {cause}")
