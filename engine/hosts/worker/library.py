"""The library as plugins see it, with the private pairs that let a recipe be taught further."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from engine.base.atomic import flush_files, flush_folders, write_whole
from engine.base.errors import HuememoError, located
from engine.base.progress import Progress
from engine.base.text import one_line
from engine.base.threads import in_parallel
from engine.color.pixels import Pixels
from engine.learning.pair import Pair
from engine.recipe import library
from engine.recipe.about import About
from engine.recipe.filter import Filter
from engine.recipe.source_pictures import encode_lossless
from engine.recipe.training import PairFiles, read_pair
from engine.recipe.variant_names import SEPARATOR

# Holds the digest of the file that the pairs taught, which `engine add` may since have replaced.
_OWNER = "recipe.sha256"
_RECORD = "record.txt"  # Which of the recipe's training records they taught, if not the first.


class ReplaceableError(HuememoError):
    """The name is that of one of the user's own recipes, so a dialog may offer to replace it."""


@dataclass(frozen=True, eq=False)
class Taught:
    """A filter, and the pairs behind its training record of the index `record`.

    Attributes:
        kept: the folders of those that are stored already. The `new` ones follow them.
    """

    look: Filter
    record: int = 0
    kept: Sequence[Path] = ()
    new: Sequence[Pair] = ()


def describe(
    recipe: str, about: About, variants: Sequence[str], entry: library.Entry | None = None
) -> list[dict[str, Any]]:
    """The fields of the client's `Recipe`: for the recipe, or else for each of its variants."""
    texts = {key: one_line(text) for key, text in asdict(about).items()}
    name = texts["name"] or one_line(entry.name if entry else Path(recipe).stem)
    teachable = entry is not None and _is_teachable(entry)
    fields = {**texts, "in_library": entry is not None, "teachable": teachable}
    fields["starter"] = entry is not None and entry.starter
    each = {f"{recipe}{SEPARATOR}{variant}": f"{name}: {variant}" for variant in variants}
    return [
        {**fields, "recipe": own, "name": title, "variant_of": recipe, "siblings": list(each)}
        for own, title in each.items()
    ] or [{**fields, "recipe": recipe, "name": name}]


def describe_entry(entry: library.Entry) -> list[dict[str, Any]]:
    return describe(entry.name, entry.about, entry.variants, entry)


def with_pairs(recipe: str, look: Filter) -> Taught:
    """A recipe with its pairs: those kept for the library, or else those that its file has."""
    entry = next((entry for entry in library.entries() if entry.name == recipe), None)
    if entry and _is_teachable(entry):
        folder = library.pairs_folder(entry.name)
        record = int((folder / _RECORD).read_bytes()) if (folder / _RECORD).exists() else 0
        return Taught(look, record, sorted(folder.glob("pair-*")))
    sourced = [] if entry else [at for at, record in enumerate(look.records) if record.pairs]
    if sourced and not look.branches:
        return Taught(look, sourced[-1], new=list(map(read_pair, look.records[sourced[-1]].pairs)))
    return Taught(look)


def pair_files(folder: Path) -> PairFiles:
    return {file.stem: file for file in folder.glob("[!.]*.*")}


def add(taught: Taught, name: str | None, replace: bool, progress: Progress) -> library.Entry:
    """Put a filter in the library, and the pairs that taught it beside the library."""
    look, has_pairs = named(taught.look, name), bool(taught.kept or taught.new)
    name = look.about.name
    if not replace and any(
        entry.name == library.library_name(name) and not entry.starter
        for entry in library.entries()
    ):
        raise ReplaceableError(f"The library already has '{name}'. Choose another name.")
    folder = library.pairs_folder(name)
    with located(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        staged = Path(scratch, "new")
        if has_pairs:
            progress("Keeping the pairs", 0)
            _write_pairs(staged, taught)
        progress("Saving", 0.9)
        entry = library.add(look, replace=replace)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        if has_pairs:
            write_whole(staged / _OWNER, _digest(entry))
            staged.rename(folder)
            flush_folders([folder.parent])
    return entry


def named(look: Filter, name: str | None) -> Filter:
    return replace(look, about=replace(look.about, name=name)) if name else look


def rename(entry: library.Entry, look: Filter) -> library.Entry:
    """Put `look`, which is the entry's filter under a new name, in its place."""
    if entry.starter:
        raise HuememoError(f"'{entry.name}' is a starter recipe, which keeps its name.")
    teachable, stays = _is_teachable(entry), library.library_name(look.about.name) == entry.name
    renamed = library.add(look, replace=stays)
    if teachable:
        folder = library.pairs_folder(renamed.name)
        if not stays:
            shutil.rmtree(folder, ignore_errors=True)  # Of a recipe that is no longer there.
            library.pairs_folder(entry.name).rename(folder)
        write_whole(folder / _OWNER, _digest(renamed))
    if not stays:
        library.remove(entry.name)
    return renamed


def _write_pairs(folder: Path, taught: Taught) -> None:
    folder.mkdir()
    pairs: list[Path | Pair] = [*taught.kept, *taught.new]
    for number, pair in enumerate(pairs, 1):
        own = folder / f"pair-{number:04}"
        if isinstance(pair, Path):
            flush_files(list(shutil.copytree(pair, own).iterdir()))
            flush_folders([own])
        else:
            _write_pair(own, pair)
    if taught.record:
        write_whole(folder / _RECORD, str(taught.record).encode())


def _write_pair(folder: Path, pair: Pair) -> None:
    def write(picture: tuple[str, Pixels, bytes | None]) -> None:
        role, pixels, profile = picture
        suffix, content = encode_lossless(pixels, profile)
        write_whole(folder / (role + suffix), content)

    folder.mkdir()
    pictures = [
        ("before", pair.before, pair.before_profile),
        ("after", pair.after, pair.after_profile),
    ]
    if pair.mask is not None:
        pictures.append(("mask", np.dstack([pair.mask] * 3), None))
    in_parallel(write, pictures)


def _is_teachable(entry: library.Entry) -> bool:
    try:
        return (library.pairs_folder(entry.name) / _OWNER).read_bytes() == _digest(entry)
    except OSError:
        return False


def _digest(entry: library.Entry) -> bytes:
    return sha256(entry.path.read_bytes()).hexdigest().encode()
