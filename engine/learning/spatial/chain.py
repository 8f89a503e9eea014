"""The model that is fitted: effects before and after a color sketch, run on the scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.color.pixels import Floats
from engine.learning.spatial.scenes import Scene
from engine.learning.spatial.sketch import Sketch, extra_terms
from engine.spatial.effect import Effect, Kind
from engine.spatial.light import encoded_of, linear_of, weighted_gray
from engine.spatial.maps import sampled
from engine.spatial.overview import Overview

Link = Effect | Sketch


@dataclass(frozen=True, eq=False)
class FineEffect(Effect):
    """One that is too fine to have a map, and brings its own context at the samples."""

    at_samples: Floats


@dataclass(frozen=True, eq=False)
class HeldEffect(FineEffect):
    """A large one whose numbers and context are held still, which saves working out its map."""


class Chain:
    """Links applied in turn. Chains that begin alike share what was worked out for that part."""

    def __init__(
        self, scenes: Sequence[Scene], parts: tuple["Chain", ...] = (), links: tuple[Link, ...] = ()
    ) -> None:
        """`parts` are the chains of the first 0, 1, 2 ... links, short of this one."""
        self.scenes, self._parts, self.links = scenes, parts, links

    def then(self, link: Link) -> "Chain":
        """With one more link."""
        return Chain(self.scenes, (*self._parts, self), (*self.links, link))

    def up_to(self, place: int) -> "Chain":
        """The first `place` links."""
        return (*self._parts, self)[place]

    def with_links(self, links: Sequence[Link]) -> "Chain":
        """Another chain on the same scenes."""
        shared = 0
        while shared < min(len(links), len(self.links)) and links[shared] is self.links[shared]:
            shared += 1
        chain = self.up_to(shared)
        for link in links[shared:]:
            chain = chain.then(link)
        return chain

    def inserted(self, place: int, link: Link) -> "Chain":
        """With one more link, ahead of the one at `place`."""
        return self.with_links([*self.links[:place], link, *self.links[place:]])

    def with_sketch(self, sketch: Sketch) -> "Chain":
        """With another sketch."""
        return self.with_links([*self.links[: self.middle], sketch, *self.links[self.middle + 1 :]])

    def on(self, scenes: Sequence[Scene]) -> "Chain":
        """The same links on other samples of the same pairs."""
        sketch = self.sketch.with_extra(extra_terms(scenes))
        return Chain(scenes).with_links(self.with_sketch(sketch).links)

    def held(self) -> "Chain":
        """With all its effects held."""
        held = {
            at: HeldEffect(effect.kind, effect.values, self.up_to(at + 1).context)
            for at, effect in self.effects.items()
        }
        return self.with_links([held.get(*each) for each in enumerate(self.links)])

    def fixed_part(self) -> "Chain":
        """Without the effects whose maps depend on the picture's colors."""
        links = (link for link in self.links if isinstance(link, Sketch) or not link.kind.looks)
        return self.with_links(list(links))

    def without(self, place: int) -> "Chain":
        """With one link fewer."""
        return self.with_links(self.links[:place] + self.links[place + 1 :])

    @cached_property
    def effects(self) -> dict[int, Effect]:
        """By their place among the links."""
        return {at: link for at, link in enumerate(self.links) if isinstance(link, Effect)}

    @cached_property
    def places(self) -> dict[Kind, int]:
        """Where the effect of each kind is."""
        return {effect.kind: at for at, effect in self.effects.items()}

    @cached_property
    def middle(self) -> int:
        """The place of the sketch."""
        return next(at for at in range(len(self.links)) if at not in self.effects)

    @property
    def maps_follow_sketch(self) -> bool:
        """Whether any effect's map is made from the sketch's colors."""
        late = (effect for at, effect in self.effects.items() if at > self.middle)
        return any(effect.kind.looks and not isinstance(effect, FineEffect) for effect in late)

    @property
    def sketch(self) -> Sketch:
        """The one link that is no effect."""
        return next(link for link in self.links if isinstance(link, Sketch))

    @cached_property
    def color(self) -> Floats:
        """(3, samples): what comes out, in linear light."""
        if not self.links:
            return linear_of(np.hstack([scene.before for scene in self.scenes]))
        return self._change(self._parts[-1].color)

    @cached_property
    def result(self) -> Floats:
        """The same, encoded and clipped."""
        return encoded_of(self.color)

    @cached_property
    def tone_change(self) -> Floats:
        """What the sketch adds to each sample's luma."""
        reaching, leaving = self.up_to(self.middle), self.up_to(self.middle + 1)
        return weighted_gray(leaving.result - reaching.result - self.sketch.extra)

    @cached_property
    def curve_size(self) -> float:
        """The root mean square of that."""
        return float(np.sqrt(np.square(self.tone_change).mean()))

    def continued(self, place: int, color: Floats) -> Floats:
        """The `result` if other colors reached the link at `place`, and the maps stayed."""
        for part in (*self._parts, self)[place + 1 :]:
            color = part._change(color)
        return encoded_of(color)

    @cached_property
    def context(self) -> Floats:
        """The last effect's maps at the samples."""
        if isinstance(last := self.links[-1], FineEffect):
            return last.at_samples
        pairs = zip(self._maps, self.scenes, strict=True)
        parts = [sampled(each, scene.rows, scene.columns) for each, scene in pairs]
        return np.hstack(parts) if len(parts) > 1 else parts[0]

    @cached_property
    def _maps(self) -> list[Floats]:
        effect = self.effects[len(self.links) - 1]
        return list(map(effect.context, self._parts[-1 if effect.kind.looks else 0]._overviews))

    @cached_property
    def _overviews(self) -> list[Overview]:
        if not self.links:
            return [scene.overview for scene in self.scenes]
        last, earlier = self.links[-1], self._parts[-1]._overviews
        if isinstance(last, Sketch):
            return [each.recolored(last.change(each.color)) for each in earlier]
        if isinstance(last, FineEffect):
            return earlier
        return list(map(last.on_overview, earlier, self._maps))

    def _change(self, color: Floats) -> Floats:
        last = self.links[-1]
        return (
            last.on_samples(color) if isinstance(last, Sketch) else last.change(color, self.context)
        )
