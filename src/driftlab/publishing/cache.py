"""The cache of executed chapters, from which Sphinx takes their outputs."""

import shutil
from pathlib import Path

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn

from driftlab.fingerprint import source_fingerprint
from driftlab.publishing.chapters import Notebook, chapters
from driftlab.publishing.execution import execute_all


def fill_cache(work: Path) -> Path:
    """Execute the chapters that the cache under `work` lacks, and return its folder."""
    # The cache only looks at a notebook's own code, so the package's goes into its path.
    folder = work / ".jupyter_cache" / source_fingerprint(ignoring=("cli.py", "publishing"))
    for stale in folder.parent.glob("*"):
        if stale != folder:
            shutil.rmtree(stale, ignore_errors=True)
    cache = get_cache(folder)

    def store(name: str, notebook: Notebook) -> None:
        cache.cache_notebook_bundle(CacheBundleIn(notebook, name), check_validity=False, overwrite=True)

    missing = {}
    for chapter in chapters().values():
        name, notebook = f"the chapter {chapter.name}", nbformat.read(chapter.path, as_version=4)
        try:
            # Stored again with the chapter's own cell metadata, or an edited caption would never show.
            store(name, cache.merge_match_into_notebook(notebook, cell_meta=())[1])
        except KeyError:
            missing[name] = notebook
    for done, (name, notebook) in enumerate(execute_all(missing), start=1):
        store(name, notebook)
        print(f"executed {name} ({done} of {len(missing)})", flush=True)
    return folder
