"""The work on one input file. It is the same in a worker process and on a Dask cluster."""

import functools
import os
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from engine.base.atomic import write_new
from engine.base.files import copy_dates, open_input
from engine.base.threads import in_parallel, thread_count
from engine.batch.memory import room_for
from engine.batch.options import Options
from engine.batch.perceptual_hash import palette_hash, perceptual_hash
from engine.batch.saved_masks import holds_saved_masks
from engine.batch.stamps import digest_files, digest_of
from engine.color.hexcodes import format_hex
from engine.color.pixels import Bytes
from engine.images.formats import LAYERED, LAYERED_FORMATS, WRITTEN
from engine.palette.names import is_palette_file
from engine.recipe.filter import Filter
from engine.steps.protocol import Remark

if TYPE_CHECKING:
    from engine.images.picture import Picture
    from engine.layered.run import Layered
    from engine.pipeline.pipeline import Pipeline

# A whole palette. Beyond that the picture is not pixel art, and a list would tell nobody anything.
MAX_UNSEEN = 256
_LONG_CONTENT = 1 << 20

Value = TypeVar("Value")


class Job(NamedTuple):
    """`targets` has a path for each variant to make, or under '' for a recipe without variants.

    `masks` is empty, or has one for every variant.
    Each result is left beside its target, under a name that begins with `partial_prefix`.
    """

    source: Path
    masks: dict[str, Path]
    targets: dict[str, Path]
    partial_prefix: str
    options: Options


class SourceFacts(NamedTuple):
    """What a job found out about its input. `captured` is a hash of the capture time."""

    size: int
    digest: bytes
    captured: bytes | None
    perceptual_hash: bytes


class Result(NamedTuple):
    """A result in a temporary file, not yet renamed into place.

    Attributes:
        partial: the temporary file's name.
        palette_error: mean CIEDE2000, if it was quantized.
        unseen: the colors that a pixel-art filter was never taught, up to MAX_UNSEEN + 1.
        mask: a PNG of where the edit went, if the options ask for it.
    """

    partial: str
    size: int
    digest: bytes
    source: SourceFacts
    palette_error: float | None
    notes: tuple[str, ...]
    unseen: tuple[str, ...]
    remarks: tuple[Remark, ...]
    mask: bytes | None = None


class _Made(NamedTuple):
    """A result in memory, in the terms of `Result`. `went` holds its mask, if that is wanted."""

    content: bytes
    palette_error: float | None
    notes: tuple[str, ...]
    unseen: tuple[str, ...]
    remarks: tuple[Remark, ...]
    went: list[Bytes]


class TooLargeError(Exception):
    """The picture is over the `max_bytes` that a job was given."""


def variants_of(look: Filter) -> dict[str, Filter]:
    """The filter of each result that an input gets, by the keys of `Job.targets`."""
    return look.variants or {"": look}


def run_job(job: Job, look: Filter) -> list[Result]:
    """Decode one picture, and recolor, encode and write it for each target. All or none."""
    stages = job_stages(job, look)
    try:
        while True:
            next(stages)
    except StopIteration as end:
        return end.value


def job_stages(
    job: Job, look: Filter, max_bytes: float = float("inf")
) -> Generator[None, None, list[Result]]:
    """`run_job`, pausing between stages so that many small jobs can go through each together."""
    from engine.images.header import probe
    from engine.images.reading import LARGE_FILE, read_content, read_picture

    status, content = job.source.stat(), None
    if status.st_size <= LARGE_FILE:  # A larger one stays on the disk until there is room for it.
        with open_input(job.source) as file:
            content = file.read(status.st_size)
    size, moment, format = probe(job.source, content)
    if size > max_bytes:
        raise TooLargeError
    mask_digest = digest_files(*dict.fromkeys(job.masks.values()))
    if is_palette_file(job.source):
        return _run_on_palette(job, look, digest_files(job.source) + mask_digest, status)
    yield
    with room_for(size * min(len(job.targets), 2)):
        document, limit = None, job.options.max_pixels
        if _needs_layers(job, look, format):
            from engine.layered.run import Layered

            digest = digest_files(job.source) if content is None else digest_of(content)
            document = Layered(job.source, limit)
            picture = document.glance
        else:
            content = read_content(job.source, limit) if content is None else content
            decode = functools.partial(read_picture, job.source, limit)
            digest, picture = _digest_during(content, decode)
        read_mask = functools.lru_cache(1)(_read_mask) if job.masks else _read_mask
        del content
        yield
        captured = digest_of(moment) if moment else None
        source = SourceFacts(
            status.st_size, digest + mask_digest, captured, perceptual_hash(picture)
        )
        results: list[Result] = []
        yield
        try:
            for variant, target in job.targets.items():
                own_look, mask = variants_of(look)[variant], read_mask(job.masks.get(variant))
                if document:
                    made = _from_document(document, mask, own_look, job.options, target.suffix)
                else:
                    # A pipeline uses its picture up, so all but the last get a copy.
                    own = picture if len(results) + 1 == len(job.targets) else _copy_of(picture)
                    made = yield from _from_picture(own, mask, own_look, job.options, target.suffix)
                yield
                results.append(_write_result(job, target, made, source, status))
        except BaseException:
            discard(job, results)
            raise
    return results


def _run_on_palette(job: Job, look: Filter, digest: bytes, status: os.stat_result) -> list[Result]:
    from engine.palette.files import distinct_colors, recolor_palette
    from engine.pipeline.swatches import recolor_swatches

    source = SourceFacts(status.st_size, digest, None, palette_hash(distinct_colors(job.source)))
    results: list[Result] = []
    try:
        for variant, target in job.targets.items():
            pipeline = variants_of(look)[variant].pipeline(job.options.strength)
            content = recolor_palette(job.source, functools.partial(recolor_swatches, pipeline))
            made = _Made(content, None, (), (), (), [])
            results.append(_write_result(job, target, made, source, status))
    except BaseException:
        discard(job, results)
        raise
    return results


def discard(job: Job, results: list[Result]) -> None:
    """Remove a job's temporary files."""
    for target, result in zip(job.targets.values(), results, strict=False):
        with suppress(OSError):
            target.with_name(result.partial).unlink()


def _digest_during(content: bytes, work: Callable[[bytes], Value]) -> tuple[bytes, Value]:
    """The digest of `content`, made on a spare core if it is long, and `work(content)`."""
    if len(content) < _LONG_CONTENT:
        return digest_of(content), work(content)
    calls: list[Callable[[bytes], Any]] = [work, digest_of]
    value, digest = in_parallel(lambda call: call(content), calls)
    return digest, value


def _needs_layers(job: Job, look: Filter, format: str | None) -> bool:
    """Whether the results keep the input's layers, or some are chosen."""
    patterns = job.options.layers_for(look)
    if format in LAYERED_FORMATS:
        return bool(patterns) or all(
            path.suffix.lower() in LAYERED for path in job.targets.values()
        )
    return bool(set(patterns) - {"*"})  # Opening it will say that it has no layers.


def _from_picture(
    picture: "Picture", mask: Bytes | None, look: Filter, options: Options, suffix: str
) -> Generator[None, None, _Made]:
    pipeline = look.pipeline(options.strength)
    unseen = _unseen_colors(picture, pipeline) if pipeline.has_exact_colors else ()
    went: list[Bytes] = []
    picture, error, remarks = pipeline.run(
        picture,
        mask,
        soft_alpha=suffix.lower() != ".gif",
        saved_mask=holds_saved_masks(options.masks),
        on_mask=went.append if options.save_masks else None,
    )
    yield
    content = _encoded(picture, suffix, options)
    return _Made(content, error, picture.notes, unseen, remarks, went)


def _from_document(
    document: "Layered", mask: Bytes | None, look: Filter, options: Options, suffix: str
) -> _Made:
    from engine.images.reading import decode_picture

    pipeline, patterns = look.pipeline(options.strength), options.layers_for(look)
    went: list[Bytes] = []
    content, error, notes, remarks = document.run(
        pipeline,
        patterns,
        look.about.name,
        mask,
        strip=options.strip,
        saved_mask=holds_saved_masks(options.masks),
        on_mask=went.append if options.save_masks else None,
    )
    if suffix.lower() not in LAYERED:
        content = _encoded(decode_picture(content, options.max_pixels), suffix, options)
    all_exact = pipeline.has_exact_colors and not patterns
    unseen = _unseen_colors(document.picture, pipeline) if all_exact else ()
    return _Made(content, error, notes, unseen, remarks, went)


def _encoded(picture: "Picture", suffix: str, options: Options) -> bytes:
    from engine.images.writing import encode_picture

    if suffix.lower() in LAYERED:  # A flat picture under a document's name keeps its own format.
        suffix = WRITTEN.get(picture.format, WRITTEN["png"]).suffixes[0]
    return encode_picture(
        picture, suffix, format=options.format, quality=options.quality, strip=options.strip
    )


def _write_result(
    job: Job, target: Path, made: _Made, source: SourceFacts, status: os.stat_result
) -> Result:
    from engine.images.picture import Frame, Picture
    from engine.images.writing import encode_picture

    content, error, notes, unseen, remarks, went = made
    png = encode_picture(Picture((Frame(went[0][..., None]),)), ".png") if went else None
    name = f"{job.partial_prefix}-{os.urandom(6).hex()}"
    partial = target.with_name(name)
    digest, _ = _digest_during(content, lambda whole: write_new(partial, whole, [status]))
    if job.options.keep_dates:
        copy_dates(status, partial)
    return Result(name, len(content), digest, source, error, notes, unseen, remarks, png)


def preload() -> None:
    """Import what every picture's job needs."""
    import engine.images.header
    import engine.images.recolor
    import engine.images.writing
    import engine.pipeline.pipeline  # noqa: F401


def compile_png() -> None:
    """With a core to spare, get the kernels that write a PNG. They take seconds to compile."""
    from engine.images.writing import encode_pixels

    if thread_count() > 1:
        encode_pixels(np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8))


def preload_steps(look: Filter) -> None:
    """Load what its steps need."""
    for variant in variants_of(look).values():
        for step in variant.steps:
            step.preload()


def warm_up(strength: float, look: Filter) -> None:
    """Load the kernels and the commonest codec, so that the first picture need not wait."""
    from engine.images.reading import decode_rgb
    from engine.images.writing import encode_pixels

    pixels, _ = decode_rgb(encode_pixels(np.zeros((16, 16, 3), np.uint8), ".jpg"))
    for variant in variants_of(look).values():
        variant.apply(pixels, strength)


def read_with_mask(
    source: Path, mask: Path | None, options: Options
) -> tuple["Picture", Bytes | None]:
    """A picture, and how much of the effect each of its pixels gets."""
    from engine.images.reading import read_picture

    weights = _read_mask(mask)
    return read_picture(source, options.max_pixels), weights


def _read_mask(path: Path | None) -> Bytes | None:
    from engine.color.masks import mask_of
    from engine.images.reading import read_rgb

    return mask_of(read_rgb(path)[0]) if path else None


def _copy_of(picture: "Picture") -> "Picture":
    frames = tuple(replace(frame, samples=frame.samples.copy()) for frame in picture.frames)
    return replace(picture, frames=frames)


def _unseen_colors(picture: "Picture", pipeline: "Pipeline") -> tuple[str, ...]:
    from engine.images.recolor import rgb_frames

    frames, profile = rgb_frames(picture)
    found = (pipeline.unseen_colors(frame, profile)[: MAX_UNSEEN + 1] for frame in frames)
    return tuple(dict.fromkeys(map(format_hex, chain.from_iterable(found))))[: MAX_UNSEEN + 1]
