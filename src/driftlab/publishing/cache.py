"""The cache of executed chapters, from which Sphinx takes their outputs."""

import shutil
from pathlib import Path

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn

from driftlab.fingerprint import source_fingerprint
from driftlab.publishing.chapters import chapters
from driftlab.publishing.execution import execute_all


def fill_cache(work: Path) -> Path:
    """Execute the chapters that the cache under `work` lacks, and return its folder."""
    # The cache only looks at a notebook's own code cells, so the package's code goes into its path.
    folder = work / ".jupyter_cache" / source_fingerprint(ignoring=("cli.py", "publishing"))
    for stale in folder.parent.glob("*"):
        if stale != folder:
            shutil.rmtree(stale, ignore_errors=True)
    cache, missing = get_cache(folder), {}
    for chapter in chapters().values():
        notebook = nbformat.read(chapter.path, as_version=4)
        try:
            cache.match_cache_notebook(notebook)
        except KeyError:
            missing[f"the chapter {chapter.name}"] = notebook
    for done, (name, notebook) in enumerate(execute_all(missing), start=1):
        cache.cache_notebook_bundle(CacheBundleIn(notebook, name), check_validity=False, overwrite=True)
        print(f"executed {name} ({done} of {len(missing)})", flush=True)
    return folder
