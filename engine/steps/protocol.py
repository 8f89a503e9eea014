"""What every kind of step declares and does. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from numpy.typing import NDArray

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.color.pixels import Bytes, Floats, Pixels
from engine.color.spaces import SRGB, MatrixSpace
from engine.lut.mapping import ExactColors
from engine.options.fields import Values, schema_of, settings_of, values_of
from engine.options.schema import Schema
from engine.steps.tile import Tile, View

if TYPE_CHECKING:
    from engine.lut.stages import Stages

Arrays = dict[str, NDArray[Any]]
# read(name, dtype, *axes) gives a stored array or refuses the file. An axis is a length or a range.
ReadArray = Callable[..., NDArray[Any]]


def damaged(reason: str) -> HuememoError:
    """The error for a saved file that can't be restored. `reason` is a clause."""
    return HuememoError(f"this is not a sound .huememo file: {reason}. Get or make a new copy.")


class Needs(NamedTuple):
    """What a result depends on, beyond the pixel's own color.

    Attributes:
        halo: neighbors, up to this many of the picture's pixels away.
        position: where the pixel lies in the picture.
        overview: the picture as a whole, which `prepare` then gets to see.
    """

    halo: int = 0
    position: bool = False
    overview: bool = False


@dataclass(frozen=True)
class Remark:
    """What a step has to say about one picture.

    Attributes:
        text: a clause that the summary puts after the picture's name; empty for none.
        data: keys and plain values for `--json`.
        urgent: the picture wants a look, so a long summary names it ahead of the others.
    """

    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    urgent: bool = False


class Operator:
    """A step that is ready for one picture. It defines `stages` or `apply`, and is thread-safe."""

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def space(self) -> MatrixSpace | None:
        """The RGB space that `stages` work in, or None for the picture's values as stored."""
        return SRGB

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return ()

    @property
    def stages(self) -> "Stages | None":
        """The pointwise stages that fuse with other steps' into one kernel; None to use `apply`.

        In a `space`, they are given colors within 0..1.
        """
        return None

    def apply(self, tile: Tile) -> Floats:
        """The tile's new pixels, in the same shape. The pipeline keeps alpha and the strength."""
        from engine.lut.apply import apply_stages

        assert self.stages is not None
        return apply_stages(self.stages, self.space, tile.pixels)


class Retouch(NamedTuple):
    """A saved mask that came back, perhaps painted on. Both masks cover the whole picture.

    Attributes:
        found: the mask as it would be saved now.
        paints: what was painted in is for this operator to change.
    """

    given: Pixels
    found: Bytes
    paints: bool


class Gated(Operator):
    """An operator that has found for itself where it applies."""

    def mask(self, down: Floats, across: Floats) -> Bytes:
        """How much of its change the pixels at some `Tile.positions` get."""
        raise NotImplementedError

    def retouched(self, retouch: Retouch) -> Operator:
        """The operator that goes by the user's mask, where that differs from what was found."""
        raise NotImplementedError


class Sparing(Operator):
    """An operator that takes back part of what the ones before it did.

    Attributes:
        reach: how many of those.
    """

    reach: int

    def mix(self, earlier: Floats, result: Floats, seen: Tile) -> None:
        """Move a tile's `result`, in place, toward its pixels as they were `reach` steps ago.

        Both are values as stored. `seen` holds the earlier ones in a tile's colors.
        """
        raise NotImplementedError


class Sources(Protocol):
    """What a step may ask of the recipe layer while it is built."""

    progress: Progress

    def load(self, path: Path) -> Sequence["Step"]:
        """The steps of a saved filter or a color table."""

    def view(self, picture: Path | Pixels) -> View:
        """A picture file, or the pixels that a program gave in its place."""

    def mask(self, mask: Path | Pixels) -> Bytes:
        """Likewise, a mask."""

    def finder(self, picture: Bytes, mask: Pixels) -> "Step":
        """The step that the learner makes to find, in other pictures, what `mask` marks."""

    def learn(self, settings: Any) -> Sequence["Step"]:
        """The steps that the learner makes of a `learn` step's settings."""


class Step(Operator):
    """A kind of step, as a frozen dataclass. An instance has everything read and learned.

    Attributes:
        kind: its key in a recipe and in a saved file.
        summary: a sentence for editors and `--help`.
        options: its settings class, or None for a kind that only the learner makes.
        cached: building it is slow, so the result is kept under a digest of its files and options.
        finds_objects: it changes only what it finds, which the report outlines.
    """

    kind: ClassVar[str]
    summary: ClassVar[str]
    options: ClassVar[type | None] = None
    cached: ClassVar[bool] = False
    finds_objects: ClassVar[bool] = False

    @classmethod
    def check(cls, settings: Any) -> None:
        """Refuse settings that contradict each other. It is called before any step is built."""

    @classmethod
    def build(cls, settings: Any, sources: Sources) -> Sequence["Step"]:
        """The ready steps that a recipe's entry stands for."""
        raise NotImplementedError

    def require(self, progress: Progress) -> None:
        """Fetch what it needs to run, or raise. A batch calls this once, before any picture."""

    def preload(self) -> None:
        """Load what is slow to load. A worker calls this while it decodes its first pictures."""

    def prepare(self, view: View) -> Operator:
        """Called once for each picture, if the step needs an overview."""
        return self

    def prepare_frames(self, views: Sequence[View]) -> Sequence[Operator]:
        """`prepare` for all the frames of an animation. Override it to keep them steady."""
        return [self.prepare(view) for view in views]

    @classmethod
    def stored_schema(cls) -> Schema:
        """The `record` that a saved step's keys must pass before `restore` sees them."""
        raise NotImplementedError

    def store(self) -> tuple[Values, Arrays]:
        """Its keys in recipe.json, and the arrays beside that."""
        raise NotImplementedError

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> "Step":
        """The reverse of `store`, on a stranger's data: raise `damaged` for what makes no sense."""
        raise NotImplementedError

    @property
    def content(self) -> Any:
        """The dataclasses, arrays and plain values by which ledgers tell this step from others."""
        return self

    @property
    def values(self) -> Values | None:
        """The options that make this very step again in a recipe, if any do."""
        return None

    @property
    def exact_colors(self) -> ExactColors | None:
        """The colors, in `space`, that it maps exactly, as pixel art needs."""
        return None

    @property
    def color_change(self) -> "Step | None":
        """The learned change of color alone, if it has one, for the report to put into words."""
        return None

    @property
    def words(self) -> list[str]:
        """What an artist would call each of its local effects."""
        return []

    def describe(self) -> str:
        """What it does, in a sentence for the report."""
        return self.summary

    def as_table(self, every_color: bool) -> tuple["Step | None", str]:
        """What an exported color table samples in its place, and a sentence on what is lost.

        Args:
            every_color: the table has a node for each 8-bit color.
        Returns:
            None to be left out. A step that would make the table wrong raises, with a clause.
        """
        if self.needs != Needs():
            raise HuememoError("it looks at the picture, while a table sees one color at a time")
        return self, ""


@dataclass(frozen=True)
class SettingsStep(Step):
    """A step that its settings say everything about, so that they are all that is stored."""

    options: ClassVar[type]
    settings: Any

    @classmethod
    def build(cls, settings: Any, sources: Sources) -> Sequence[Step]:
        return [cls(settings)]

    @classmethod
    def stored_schema(cls) -> Schema:
        return schema_of(cls.options, with_paths=False)

    def store(self) -> tuple[Values, Arrays]:
        return self.values, {}

    @classmethod
    def restore(cls, keys: Values, read: ReadArray) -> Self:
        settings: Any = settings_of(cls.options, keys)
        cls.check(settings)
        return cls(settings)

    @property
    def values(self) -> Values:
        return values_of(self.settings)


def joint_needs(operators: Sequence[Operator]) -> Needs:
    """What they need when they run one after the other."""
    needs = [operator.needs for operator in operators]
    return Needs(
        sum(each.halo for each in needs),
        any(each.position for each in needs),
        any(each.overview for each in needs),
    )
