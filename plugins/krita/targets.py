"""Which layers are to be recolored, and how each result can enter the document without loss."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple

from ..common.jobs import EngineError
from . import live, nodes
from .nodes import Node
from .qt import QtCore
from .reading import Reader, Surface
from .scratch import selection_for

_NAMES_LISTED = 3
_LETTERS_QUOTED = 40
_KINDS = {
    "vectorlayer": "is a vector layer",
    "filelayer": "is a file layer",
    "filllayer": "is a fill layer",
    "clonelayer": "is a clone layer",
}


class Route(Enum):
    IN_PLACE = auto()
    DUPLICATE = auto()  # A copy of the paint layer, with its masks, style and frames.
    LIVE = auto()  # A vector or fill layer with new colors.
    FLATTENED = auto()  # A paint layer that holds what a layer of another kind shows.
    COVER = auto()  # A paint layer at the top of a group, which holds what the group shows.


class Target(NamedTuple):
    """`reason` says why the result goes on a layer that takes this one's place."""

    layer: Node
    surface: Surface
    route: Route
    reason: str = ""


class Plan:
    """A group stands for the layers in it.

    But a look would count twice on a layer that is blended in, as with Multiply, so such a group
    is recolored as it shows. Where it can't be, the blended layers are left out.

    Attributes:
        refusals: a sentence for each layer that is left out.
    """

    def __init__(self, reader: Reader, chosen: list[Node]) -> None:
        self.targets: list[Target] = []
        self.refusals: list[str] = []
        self.selection: Any = selection_for(reader.document, chosen[0]) if chosen else None
        everything = nodes.descendants(reader.document.rootNode())
        self._reader, self._clones = reader, [n for n in everything if n.type() == "clonelayer"]
        keys = set(map(nodes.key, chosen))
        for layer in chosen:
            if keys.isdisjoint(map(nodes.key, nodes.lineage(layer)[1:])):
                self._add(layer, is_chosen=True)

    def selected_part(self, bounds: QtCore.QRect, reach: int = 0) -> QtCore.QRect:
        """What must be read of these bounds, for a look that sees `reach` pixels around each."""
        if (selection := self.selection) is None:
            return bounds
        selected = QtCore.QRect(selection.x(), selection.y(), selection.width(), selection.height())
        if not bounds.intersects(selected):
            return QtCore.QRect()
        return bounds.intersected(selected.adjusted(-reach, -reach, reach, reach))

    def describe(self) -> str:
        """What Apply will do, for the dialog to say beforehand."""

        def named(route: Route) -> str:
            return _listed([_quoted(t.layer) for t in self.targets if t.route is route], ", ")

        others = _listed([f"{_quoted(t.layer)} {t.reason}" for t in self.targets if t.reason], "; ")
        sentences = {
            f"Changes {named(Route.IN_PLACE)} in place.": named(Route.IN_PLACE),
            f"{others}, so the result goes on a new layer and the original is hidden.": others,
            "Shapes, text and fills stay editable, unless the change varies from place to place "
            "or reduces colors.": named(Route.LIVE),
            f"{named(Route.COVER)} is a group with blend modes or filters, so the result goes on "
            "a new layer at its top.": named(Route.COVER),
            "Only the selection changes.": self.selection is not None,
            "Each layer is one undo step.": len(self.targets) > 1,
            f"Left out: {_listed(self.refusals, ' ')}": self.refusals,
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds)

    def _add(self, layer: Node, is_chosen: bool) -> None:
        try:
            _require_changeable(layer)
            if not is_chosen and _is_blended(layer):
                raise EngineError(f"{_quoted(layer)} is blended in, and would count twice.")
            if layer.type() == "grouplayer" and not _needs_cover(layer):
                inside = list(filter(nodes.is_layer, reversed(layer.childNodes())))
                for child in inside:
                    self._add(child, is_chosen=False)
                if is_chosen and not (self.targets or self.refusals):
                    raise EngineError(self._nothing_in(layer, layer.bounds()))
                return
            target = self._target(layer)
            bounds = target.surface.bounds
            if not layer.animated() and self.selected_part(bounds).isEmpty():
                if is_chosen:
                    raise EngineError(self._nothing_in(layer, bounds))
            elif is_chosen or layer.visible() or target.route is Route.IN_PLACE:
                self.targets.append(target)
            else:  # As a rule it is the original of an earlier result.
                raise EngineError(f"{_quoted(layer)} is hidden.")
        except EngineError as error:
            self.refusals.append(str(error))

    def _nothing_in(self, layer: Node, bounds: QtCore.QRect) -> str:
        what = "is empty" if bounds.isEmpty() else "has nothing inside the selection"
        return f"{_quoted(layer)} {what}."

    def _target(self, layer: Node) -> Target:
        if layer.type() == "paintlayer":
            reason = _lost_in_place(layer, self._clones)
            route = Route.DUPLICATE if reason else Route.IN_PLACE
            return Target(layer, self._reader.painted(layer), route, reason)
        if layer.type() == "grouplayer":
            return Target(layer, self._reader.unmasked(layer), Route.COVER)
        if layer.animated():
            raise EngineError(
                f"{_quoted(layer)} has animated settings, which its result would lose."
            )
        is_live = self.selection is None and live.colors_of(layer) is not None
        reason = _KINDS.get(layer.type(), "is not a paint layer")
        route = Route.LIVE if is_live else Route.FLATTENED
        return Target(layer, self._reader.displayed(layer), route, reason)


def _require_changeable(layer: Node) -> None:
    if layer.locked():
        obstacle = "is locked. Unlock it in the Layers docker."
    elif any(group.locked() for group in nodes.lineage(layer)):
        obstacle = "is in a locked group. Unlock that in the Layers docker."
    elif layer.type() == "filterlayer":
        obstacle = "is a filter layer, with no pixels of its own. Select paint layers instead."
    else:
        return
    raise EngineError(f"{_quoted(layer)} {obstacle}")


def _is_blended(layer: Node) -> bool:
    return layer.blendingMode() not in ("normal", "erase") and not nodes.passes_through(layer)


def _needs_cover(group: Node) -> bool:
    """Whether only its flat picture can be recolored truly, and one still layer can hold that."""
    inside = list(nodes.descendants(group))
    if nodes.passes_through(group) or any(one.locked() or one.animated() for one in inside):
        return False
    return any(
        one.type() in ("filterlayer", "filtermask") or (nodes.is_layer(one) and _is_blended(one))
        for one in inside
        if one.visible()
    )


def _lost_in_place(layer: Node, clones: list[Node]) -> str:
    """What the swap behind `Route.IN_PLACE` would drop from a paint layer, if anything."""
    if layer.animated():
        return "is animated"
    if layer.childNodes():
        return "has masks"
    for clone in clones:
        if not hasattr(clone, "sourceNode"):  # Before Krita 5.2.
            return "may have clone layers"
        if (source := clone.sourceNode()) is not None and nodes.key(source) == nodes.key(layer):
            return "has clone layers"
    if layer.layerStyleToAsl():
        return "has a layer style"
    # Alpha is last, and is switched off by "inherit alpha", which does survive.
    if not all(channel.visible() for channel in layer.channels()[:-1]):
        return "has channels switched off"
    return ""


def _quoted(layer: Node) -> str:
    name = layer.name()
    return f"“{name[:_LETTERS_QUOTED]}{'…' * (len(name) > _LETTERS_QUOTED)}”"


def _listed(items: list[str], separator: str) -> str:
    more = len(items) - _NAMES_LISTED
    return separator.join(items[:_NAMES_LISTED]) + (f" (and {more} more)" if more > 0 else "")
