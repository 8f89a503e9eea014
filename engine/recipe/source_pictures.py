"""The pictures of a recipe's pairs, on their way to other people."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from engine.base.files import real
from engine.color.pixels import Pixels
from engine.images.layers.names import file_of
from engine.recipe.container import PackedFile
from engine.recipe.training import Source, TrainingRecord, read_source


def without_metadata(source: Source) -> tuple[str, bytes]:
    """The suffix and content of a lossless file with only the displayed pixels and the profile."""
    return encode_lossless(*read_source(source))


def encode_lossless(pixels: Pixels, profile: bytes | None) -> tuple[str, bytes]:
    """The suffix and content of a file that holds these pixels exactly."""
    from engine.images.writing import encode_pixels

    suffix = ".tif" if pixels.dtype == np.float32 else ".png"
    return suffix, encode_pixels(pixels, suffix, profile)


def source_pictures(records: Iterable[TrainingRecord]) -> list[Source]:
    """Every picture of the records' pairs, once."""
    pairs = (pair for record in records for pair in record.pairs)
    return list(dict.fromkeys(source for pair in pairs for source in pair.values()))


def lies_outside(source: Source, recipe: Path) -> bool:
    """Whether a picture is beyond the folder of the `recipe` that names it, links followed."""
    file = source.archive if isinstance(source, PackedFile) else file_of(Path(str(source)))
    return file != recipe and not real(file).is_relative_to(real(recipe.parent))
