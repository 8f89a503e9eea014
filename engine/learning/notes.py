"""Facts as the sentences that `Findings.notes` holds."""

from collections.abc import Sequence

from engine.base.text import counted, listed
from engine.color.hexcodes import format_hex
from engine.learning import facts
from engine.learning.facts import Fact

LEAST_STRETCH = 0.02  # Rounding a resized picture to whole pixels changes its shape by less.
LEFT_OUT_WHOLE = "The error comes from pairs that were left out whole."
_WINNERS = {
    "change": "changed in one place and left in another. The filter changes them everywhere. Set "
    "the target to 'objects' to change only the thing that you edited, or conflicts to 'keep' to "
    "leave them all.",
    "keep": "changed in one place and left in another. The filter leaves them as they are. Set "
    "the target to 'objects' to change only the thing that you edited, or conflicts to 'change' "
    "to change them all.",
    "larger": "changed in two different ways. The filter follows the larger area; "
    "a mask can pick the other.",
}


def notes_on(found: Sequence[Fact], names: Sequence[str]) -> tuple[str, ...]:
    """A sentence for each fact. If there are several pairs, it starts with the name of its own."""
    return tuple(
        f"{names[fact.pair]}: {_sentence(fact)}"
        if fact.pair is not None and len(names) > 1
        else _sentence(fact)
        for fact in found
    )


def _sentence(fact: Fact) -> str:
    match fact:
        case facts.Moved():
            return f"The after picture was {listed(_moves(fact))}, so it was aligned first."
        case facts.Blended():
            return (
                "The flat colors were blended by resizing, turning or compression, so none maps "
                "exactly. For exact colors, give the same frame as a PNG, enlarged by nearest "
                "neighbor if at all."
            )
        case facts.Chart():
            return (
                f"The pair is a color chart. The middles of its {fact.patches} patches were "
                "learned, and the error was measured there."
            )
        case facts.Painted(border=True):
            return "The after picture has a border, which was ignored."
        case facts.Painted():
            return (
                f"Local work {_place(fact.place)}, such as a signature, a sticker or a healed "
                "spot, was ignored."
            )
        case facts.Dodged():
            return (
                "Some places were lightened or darkened, as by dodging and burning. That belongs "
                "to this picture, and was ignored. If it is the edit, mark it with a mask, or set "
                "the target to 'objects'."
            )
        case facts.Redrawn():
            were = "was" if fact.pixels == 1 else "were"
            return (
                f"{counted(fact.pixels, 'pixel')} {were} redrawn rather than recolored, "
                "and ignored."
            )
        case facts.Conflict():
            return f"Conflict: shades near {format_hex(fact.color)} were {_WINNERS[fact.winner]}"
        case facts.Disputed():
            return (
                "The pairs edit the same colors in different ways, so the filter is a compromise. "
                "Teach each look as a filter of its own."
            )
        case facts.Exact():
            mapped = "1 color maps" if fact.colors == 1 else f"{fact.colors:,} colors map"
            others = "stay as they are" if fact.keep_unseen else "follow smoothly"
            return f"{mapped} exactly; other colors {others}."
        case facts.NoObject():
            return "No object was edited unlike the rest of the picture, so colors were learned."
        case facts.FromFolders():
            others = f", and passed over {fact.passed_over:,}" if fact.passed_over else ""
            return f"Learned from {counted(fact.used, 'pair')}{others}."
        case facts.LeftOutWhole():
            return LEFT_OUT_WHOLE
        case facts.NoFeatures():
            return "For a closer match, run `engine install objects`, and learn it again."
        case facts.NoModel():
            return (
                "An object was edited, but the feature model that finds objects could not be had, "
                "so the filter goes by colors. Run `engine install objects`, and learn it again."
            )
        case facts.PoorFit():
            return (
                f"The fit is poor: {fact.share:.0%} of the after picture comes out plainly wrong. "
                "Check that both sides show the same picture, and teach brushwork separately."
            )
    raise NotImplementedError(type(fact).__name__)


def _place(place: tuple[int, int] | None) -> str:
    if place is None:
        return "in several places"
    row, column = ("top", "", "bottom")[place[0]], ("left", "", "right")[place[1]]
    return "at the " + (f"{row} {column}".strip() or "center")


def _moves(moved: facts.Moved) -> list[str]:
    wide, high = (100 * share for share in moved.size)
    size = (wide * high) ** 0.5
    stretched = abs(wide / high - 1) > LEAST_STRETCH
    done = {
        "mirrored": moved.mirrored,
        f"turned by {round(moved.angle, 1):g} degrees": moved.angle >= 0.05,
        f"stretched to {wide:.0f}% of its width and {high:.0f}% of its height": stretched,
        f"resized to {round(size, 1):g}%": not stretched and abs(size - 100) >= 0.1,
        "in another perspective": moved.perspective,
        "bent by a lens": moved.distorted,
        "cropped": moved.area < 1,
        "on a larger canvas": moved.area > 1,
    }
    moves = [words for words, applies in done.items() if applies]
    if not moves or (moved.area == 1 and moved.shift >= max(0.5, 50 / size)):
        moves.append(f"shifted by {round(moved.shift, 1):g} px")
    return moves
