"""Putting finished files into a reader's folder, without destroying what the reader made."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

#: In each folder that gets files. It has a list of what was written, and copies of what was replaced.
RECORDS = ".driftlab"


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, so that moving a file out of it is atomic.

    Not one of `tempfile`'s. On Windows, what is made in those stays private to its owner wherever it is moved.
    """
    stage, new = folder / f".partial-{uuid.uuid4().hex}", not folder.exists()
    stage.mkdir(parents=True)
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        if new:
            with suppress(OSError):  # it has files now
                folder.rmdir()


class Delivery:
    """Replaces only what driftlab wrote into this folder, and no one has changed since.

    :param unvouched: files that may be ours although the list has no such name. They are replaced, and a copy is kept.
    :param force: whether to do that with every file.
    """

    def __init__(self, folder: Path, *, unvouched: Iterable[Path] = (), force: bool = False) -> None:
        self.folder, self._unvouched, self._force = folder, set(unvouched), force
        self._list = folder / RECORDS / "written.txt"

    def require_room(self, names: Iterable[Path]) -> list[Path]:
        """Raise if the reader's own work is in the way. Returns the files of which a copy must be kept."""
        written = set(self._list.read_text(encoding="utf-8").splitlines() if self._list.exists() else ())
        unvouched, to_keep = self._unvouched - {Path(entry.partition(" ")[2]) for entry in written}, []
        for name in names:
            target = self.folder / name
            for parent in target.parents:
                if os.path.lexists(parent) and not parent.is_dir():
                    raise ValueError(f"{parent} is a file, where a folder is needed")
            if target.is_dir():
                raise ValueError(f"{target} is a folder, where a file is needed")
            if not target.exists() or (entries := _entries(name, target))[0] in written:
                continue
            # Jupyter saves a notebook that was only opened, and that is no edit.
            if not (self._force or name in unvouched or entries[-1] in written):
                raise ValueError(
                    f"{target} was not written by driftlab, or was changed since, so it is left as it is; "
                    "move it, or choose another folder with --out"
                )
            to_keep.append(name)
        return to_keep

    def deliver(self, files: Mapping[Path, Path]) -> None:
        """Move each staged file to its name in the folder. If one is refused, none is moved."""
        entries = [entry for name, staged in files.items() for entry in _entries(name, staged)]
        new = {name: staged for name, staged in files.items() if not _identical(staged, self.folder / name)}
        for name in self.require_room(new):
            content = (self.folder / name).read_bytes()
            copy = self.folder / RECORDS / "replaced" / _digest(content)[:8] / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        self._list.parent.mkdir(parents=True, exist_ok=True)
        # Appended, and first, so that neither a crash nor a second command leaves a file of ours unlisted.
        with self._list.open("a+", encoding="utf-8") as listed:
            listed.seek(0)
            listed.write(
                "".join(f"{entry}\n" for entry in sorted(set(entries) - set(listed.read().splitlines())))
            )
        for name, staged in new.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            staged.replace(self.folder / name)

    def write(self, contents: Iterable[tuple[Path, bytes]]) -> None:
        """`deliver`, for files that are not staged yet."""
        with staging(self.folder) as stage:
            files: dict[Path, Path] = {}
            for name, content in contents:
                files[name] = stage / str(len(files))
                files[name].write_bytes(content)
            self.deliver(files)


def write_whole(path: Path, content: bytes) -> None:
    """After a crash or a full disk, the file is either the new one or as it was."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def files_under(root: Path, folder: str = "") -> dict[Path, Path]:
    """The files of a folder under `root`, by their names from `root`."""
    return {path.relative_to(root): path for path in sorted((root / folder).rglob("*")) if path.is_file()}


def _identical(staged: Path, target: Path) -> bool:
    return target.is_file() and staged.read_bytes() == target.read_bytes()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _entries(name: Path, path: Path) -> list[str]:
    """The lines that list a file: by its bytes, and a notebook also by the text of its cells."""
    contents = [path.read_bytes()]
    if name.suffix == ".ipynb":
        with suppress(ValueError, LookupError, TypeError):
            contents.append(
                repr(["".join(cell["source"]) for cell in json.loads(contents[0])["cells"]]).encode()
            )
    return [f"{_digest(content)} {name.as_posix()}" for content in contents]
