"""The public Filter: a recipe with everything learned and read, ready for pixels."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.base.atomic import require_not_input
from engine.base.errors import HuememoError, located
from engine.base.progress import Progress
from engine.color.pixels import Pixels
from engine.recipe.about import About
from engine.recipe.schema import MAX_READY_STEPS
from engine.recipe.variant_names import SEPARATOR, require_variant_names
from engine.steps.protocol import Needs, Step, joint_needs
from engine.steps.quantize import QuantizeStep, quantize_steps

if TYPE_CHECKING:
    from engine.learning.findings import Findings
    from engine.pipeline.pipeline import Pipeline
    from engine.recipe.training import TrainingRecord

SUFFIX = ".huememo"


@dataclass(frozen=True, eq=False, repr=False)
class Filter:
    """Made by `engine.learn` and `engine.load`. Safe to share between threads.

    Attributes:
        records: one for each `learn` step, in order.
        inputs: what a run takes when it is given nothing.
        files: every file that this was made from.
        branches: each variant's own steps and records, which follow these. See `variants`.
        layers: patterns for the layers of a document that a run recolors.
    """

    steps: tuple[Step, ...]
    about: About = field(default_factory=About)
    records: tuple["TrainingRecord", ...] = ()
    inputs: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    branches: dict[str, "Filter"] = field(default_factory=dict)
    layers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.steps) > MAX_READY_STEPS:
            raise HuememoError(f"there are over {MAX_READY_STEPS} steps. Use fewer.")
        if len(quantize_steps(self.steps)) > 1:
            raise HuememoError("there are two quantize steps. Keep one.")
        later = self.steps[self.steps.index(self.quantize) + 1 :] if self.quantize else ()
        if joint_needs(later) != Needs():
            raise HuememoError(
                "a step that looks beyond each pixel's own color, as a window does, follows "
                "quantize, and would undo it. Move it before."
            )
        require_variant_names(self.branches)
        _ = self.variants  # Each one's steps are checked now, together with these.

    def __repr__(self) -> str:
        return f"<Filter {self.about.name!r}, steps: {len(self.steps)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def variants(self) -> dict[str, "Filter"]:
        """The whole Filter of each variant, by name. Most recipes have none."""
        variants = {}
        for name, branch in self.branches.items():
            with located(f"variant '{name}'"):
                variants[name] = Filter(
                    self.steps + branch.steps,
                    self.about.of_variant(name),
                    self.records + branch.records,
                    self.inputs,
                    self.files,
                    layers=self.layers,
                )
        return variants

    def require(self, progress: Progress) -> None:
        """Fetch what the steps need, such as the feature model, or say why it can't be had."""
        for variant in self.variants.values() or [self]:
            for step in variant.steps:
                step.require(progress)

    def require_no_variants(self) -> None:
        """For whatever makes one result of a picture."""
        if names := list(self.branches):
            recipe = self.files[0] if self.files else "RECIPE"
            raise HuememoError(
                f"{recipe} has variants ({', '.join(names)}). Choose one, as in "
                f"{recipe}{SEPARATOR}{names[0]}."
            )

    def apply(
        self,
        pixels: Pixels,
        strength: float = 1,
        profile: bytes | None = None,
        mask: Pixels | None = None,
    ) -> Pixels:
        """Run every step.

        Args:
            pixels: (height, width, 3 or 4) uint8, uint16, or float32 with white at 1.
            strength: 0 leaves colors alone, 1 is the edit as taught, 2 doubles it.
            profile: the pixels' ICC profile; sRGB if None.
            mask: (height, width), of any of those types; limits the effect to where it is white.
        Returns:
            A new array of the same shape, type and profile.
        """
        return self.pipeline(strength).apply(pixels, profile, mask)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path | None:
        """Write a `.huememo` file. It holds no picture, path or user name.

        Unless `overwrite`, a different file of that name is kept as a backup, which is returned.
        """
        holds_it_all = len(self.files) == 1 and not any(each.pairs for each in self.all_records)
        made_from = () if holds_it_all else self.files
        return save_as(Path(path), self.to_bytes(), made_from, overwrite=overwrite)

    def to_bytes(self, *, with_sources: bool = False) -> bytes:
        """What `save` writes. `with_sources` adds the pictures of its pairs."""
        from engine.images.writing import encode_pixels
        from engine.recipe.archive import pack
        from engine.recipe.chart import neutral_chart

        preview = encode_pixels(next(iter(self.variants.values()), self).apply(neutral_chart()))
        branches = {name: (each.steps, each.records) for name, each in self.branches.items()}
        return pack(
            self.steps,
            self.records,
            self.about,
            branches,
            layers=self.layers,
            preview=preview,
            with_sources=with_sources,
        )

    def pipeline(self, strength: float = 1.0) -> "Pipeline":
        """The compiled steps. The last one made is kept, along with the tables that it built."""
        from engine.pipeline.pipeline import Pipeline

        self.require_no_variants()
        kept = self.__dict__.get("_pipeline")
        if kept is None or kept[0] != strength:
            kept = self.__dict__["_pipeline"] = (strength, Pipeline(self.steps, strength))
        return kept[1]

    def parts(self) -> list["Step | TrainingRecord"]:
        """The steps as a recipe would list them: a record stands for all that it learned."""
        first_steps = {id(record.steps[0]): record for record in self.records}
        parts: list[Step | TrainingRecord] = []
        at = 0
        while at < len(self.steps):
            record = first_steps.get(id(self.steps[at]))
            parts.append(record or self.steps[at])
            at += len(record.steps) if record else 1
        return parts

    @property
    def quantize(self) -> QuantizeStep | None:
        """The step that reduces pictures to a palette, if there is one."""
        return next(iter(quantize_steps(self.steps)), None)

    @property
    def all_records(self) -> tuple["TrainingRecord", ...]:
        """`records`, then those of the variants' own steps."""
        return sum((branch.records for branch in self.branches.values()), self.records)

    @property
    def findings(self) -> tuple["Findings", ...]:
        """What was found out in learning each `learn` step."""
        return tuple(record.findings for record in self.all_records)

    @cached_property
    def fingerprint(self) -> str:
        """The same for two filters exactly when their steps are."""
        digest = sha256()
        pending: list[Any] = [step.content for step in self.steps]
        pending += [(name, branch.fingerprint) for name, branch in self.branches.items()]
        for value in pending:
            if is_dataclass(value):
                pending.extend(getattr(value, part.name) for part in fields(value))
                digest.update(type(value).__name__.encode())
            elif isinstance(value, tuple | list) and not _is_plain(value):
                pending.extend(value)
                digest.update(f"{len(value)} items".encode())
            elif isinstance(value, np.ndarray):
                digest.update(repr(value.shape).encode())
                digest.update(np.ascontiguousarray(value).data)
            else:
                digest.update(repr(float(value) if isinstance(value, int) else value).encode())
        return digest.hexdigest()


def _is_plain(value: Any) -> bool:
    """Whether its `repr` says all about it."""
    if is_dataclass(value):
        value = [getattr(value, part.name) for part in fields(value)]
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def require_filter_name(path: Path) -> None:
    """Other endings would not load again, and a slip of the hand could replace a picture."""
    if path.suffix.lower() != SUFFIX:
        raise HuememoError(f"{path}: a saved filter's name must end in {SUFFIX}. Add that.")


def save_as(
    path: Path, content: bytes, made_from: tuple[Path, ...], *, overwrite: bool
) -> Path | None:
    """Write a packed filter, whole or not at all. Returns the backup of what it replaced."""
    from engine.base.backup import write_with_backup

    require_filter_name(path)
    with located(path):
        require_not_input(path, made_from)
        return write_with_backup(path, content, overwrite=overwrite)
