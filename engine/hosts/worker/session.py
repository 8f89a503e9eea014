"""The actions that a plugin can ask for, and what is remembered between them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.atomic import require_not_input
from engine.base.backup import backup_notes
from engine.base.errors import HuememoError, located
from engine.base.progress import Progress
from engine.base.text import one_line
from engine.base.version import __version__
from engine.color.hexcodes import parse_hex
from engine.color.pixels import Bytes, white_of
from engine.hosts.shipped import common
from engine.hosts.worker import clicks, previews
from engine.hosts.worker import library as plugin_library
from engine.hosts.worker.held import Frame, Held
from engine.hosts.worker.library import Taught, named
from engine.hosts.worker.looks import BUILT, LEARNED, Look, Looks
from engine.hosts.worker.recolor import recolor, recolor_colormap
from engine.hosts.worker.request import Reply, Request
from engine.hosts.worker.scene import Scene
from engine.hosts.worker.transfer import HostPicture, pack, unpack
from engine.hosts.worker.warm import warm_up
from engine.hosts.worker.wording import for_dialog
from engine.learning.pair import Pair
from engine.options.forms import form_of
from engine.pipeline.masks import found_mask
from engine.pipeline.pipeline import Pipeline
from engine.recipe import library
from engine.recipe.chart import neutral_chart
from engine.recipe.filter import SUFFIX, Filter
from engine.recipe.loading import in_table_space, load, locate, split_variant
from engine.recipe.training import read_source
from engine.recipe.variant_names import find_variant
from engine.steps.lut import names_no_space
from engine.steps.protocol import Step
from engine.steps.quantize import ahead_of_quantize
from engine.steps.registry import recipe_kinds

if TYPE_CHECKING:
    from engine.batch.options import Options

Descriptions = list[dict[str, Any]]

PREVIEW_BOX = common("client").PREVIEW_BOX
_REFERENCE_SIDE = 1024  # More than any step looks at.
_LISTED_FAILURES = 50


class Session:
    """Each `do_` method is an action, with the arguments that docs/worker.md lists."""

    def __init__(self) -> None:
        self._held = Held(HostPicture(neutral_chart(), None), (240, 160))
        self._looks = Looks()

    def action(self, name: str) -> Callable[..., Reply]:
        return getattr(self, f"do_{name}")

    def do_version(self, request: Request) -> Reply:
        return Reply(__version__)

    def do_warm_up(self, request: Request) -> Reply:
        warm_up(Session().action, request.progress)
        return Reply()

    def do_forms(self, request: Request) -> Reply:
        return Reply({kind: form_of(options) for kind, options in recipe_kinds().items()})

    def do_library(self, request: Request) -> Reply:
        return Reply(
            list(chain.from_iterable(map(plugin_library.describe_entry, library.entries())))
        )

    def do_open(self, request: Request, recipe: str) -> Reply:
        whole, variant = split_variant(recipe)
        self._looks.forget(whole)  # Opening a file again is how to see an edit of it.
        look, path = self._looks.recipe(whole, request.progress), locate(whole)
        entry = next((entry for entry in library.entries() if entry.path == path), None)
        names = list(look.variants)
        described = (
            plugin_library.describe_entry(entry)
            if entry
            else plugin_library.describe(whole, look.about, names)
        )
        return Reply(described[0 if variant is None else names.index(find_variant(variant, names))])

    def do_add(
        self, request: Request, recipe: str, name: str | None, replace: bool, space: str | None
    ) -> Reply:
        taught = self._looks.taught(recipe, request.progress)
        if space:
            taught = Taught(
                in_table_space(taught.look, space), taught.record, taught.kept, taught.new
            )
        entry = plugin_library.add(taught, name, replace, request.progress)
        self._looks.forget(entry.name)
        return Reply(plugin_library.describe_entry(entry)[0])

    def do_save(
        self, request: Request, recipe: str, path: str, name: str | None, replace: bool = False
    ) -> Reply:
        from engine.pipeline.export import export_table

        look, target = self._looks.recipe(recipe, request.progress), Path(path)
        look = named(look, name or look.about.name or target.stem)
        if target.suffix.lower() == SUFFIX:
            return Reply(backup_notes(look.save(target, overwrite=replace)))
        with located(target):
            if target.suffix.lower() != ".cube":
                raise HuememoError(f"the name must end in {SUFFIX} or .cube. Add one of them.")
            require_not_input(target, look.files)
        look.require_no_variants()
        return Reply(export_table(look.steps, target, title=look.about.name, overwrite=replace))

    def do_rename(self, request: Request, recipe: str, name: str) -> Reply:
        entry = library.find(recipe)
        look = named(load(entry.path, request.progress), name)
        renamed = plugin_library.rename(entry, look)
        self._looks.forget(entry.name)
        return Reply(plugin_library.describe_entry(renamed)[0])

    def do_remove(self, request: Request, recipe: str) -> Reply:
        self._looks.forget(library.remove(recipe).name)
        return Reply()

    def do_build(self, request: Request, look: Look) -> Reply:
        built = self._looks.filter(look, request.progress, None)
        base = self._looks.taught(look["recipe"], request.progress) if "recipe" in look else None
        self._looks.made[BUILT] = replace(base, look=built) if base else Taught(built)
        return Reply()

    def do_analyze(self, request: Request) -> Reply:
        if not (self._looks.things and self._looks.things.serves(self._held.scene)):
            self._looks.things = clicks.Things(self._held.scene, request.progress)
            # A trial click loads the kernels that the first real one would wait for.
            trial = {"marks": [("#808080", "#808080", "#806040", [(0.5, 0.5, 1)])], "range": 1}
            self.do_preview(request, {"clicks": trial})
            self._looks.forget()
        return Reply()

    def do_reference(self, request: Request, pictures: Descriptions) -> Reply:
        from engine.pipeline.overview import shrunk

        (picture,) = unpack(pictures, request.blobs)
        self._looks.references.append(shrunk(picture.pixels, picture.profile, _REFERENCE_SIDE))
        return Reply(len(self._looks.references) - 1)

    def do_hold(
        self, request: Request, pictures: Descriptions, box: Sequence[int], sees: bool = True
    ) -> Reply:
        picture, *composite = unpack(pictures, request.blobs)
        self._held = Held(picture, box, composite[0] if composite else None, sees)
        return _view(previews.shown(self._held.small))

    def do_drawn(self, request: Request, pictures: Descriptions, palette: list[str]) -> Reply:
        (picture,), canvas = unpack(pictures, request.blobs), self._held.canvas
        assert canvas
        canvas.result, canvas.palette = previews.shown(picture), palette
        return Reply()

    def do_measure(self, request: Request, pictures: Descriptions) -> Reply:
        assert self._held.canvas
        return Reply(self._held.canvas.measure(*unpack(pictures, request.blobs)))

    def do_preview(
        self, request: Request, look: Look | None, frame: Any = None, exact: bool = False
    ) -> Reply:
        frame = Frame(*frame) if frame else self._held.whole
        draft = not exact and (frame.source == "draft" or tuple(frame.size) != self._held.size)
        pipeline = self._pipeline(look, request.progress, draft) if look else Pipeline(())
        if pipeline.needs.overview:
            request.progress("Looking at the picture", 0)
        keep_alpha = bool(look and look.get("keep_alpha"))
        rgba, fields = self._held.view(pipeline, keep_alpha, frame, exact, request.progress)
        remarks = [for_dialog(f"{text[:1].upper()}{text[1:]}.") for text in fields["remarks"]]
        return _view(rgba, **{**fields, "remarks": remarks})

    def do_pick(self, request: Request, column: int, row: int, recipe: str | None) -> Reply:
        steps = (
            ahead_of_quantize(self._looks.recipe(recipe, request.progress).steps) if recipe else ()
        )
        codes = [self._held.pick(column, row, Pipeline(some)) for some in ((), steps)]
        top, left, height, width, _ = self._held.scene.place_of(self._held.picture)
        return Reply([*codes, (left + column + 0.5) / width, (top + row + 0.5) / height])

    def do_region(self, request: Request, look: Look) -> Reply:
        scene = self._held.scene
        height, width = scene.picture.pixels.shape[:2]
        mask = found_mask([scene.prepared(self._pipeline(look, request.progress))], height, width)
        if mask is None or not mask.any():
            raise HuememoError("This recipe finds no object in this picture.")
        return Reply([*(scene.picture.origin or (0, 0)), width, height], [mask])

    def do_thumbnail(self, request: Request, recipe: str, size: tuple[int, int]) -> Reply:
        # Not kept, or a long library would push out the recipe under the slider.
        look = self._looks.unkept(recipe, request.progress)
        look.require_no_variants()
        # A step that may fetch a model runs only once its recipe is chosen.
        runs = all(type(one).require is Step.require for one in look.steps)
        change = partial(recolor, Pipeline(look.steps if runs else ()))
        return _view(previews.thumbnail(self._held.small, size, lambda small: change([small])))

    def do_needs(self, request: Request, look: Look) -> Reply:
        pipeline = self._pipeline(look, request.progress)
        halo, position, overview = pipeline.needs
        placed = position or overview
        needs = {"reach": halo, "whole": placed or bool(pipeline.quantize), "placed": placed}
        return Reply({**needs, "space": any(map(names_no_space, pipeline.steps))})

    def do_recolor(
        self,
        request: Request,
        look: Look,
        pictures: Descriptions,
        margins: tuple[int, int],
        has_scene: bool = False,
    ) -> Reply:
        given = unpack(pictures, request.blobs)
        scene = Scene(given.pop()) if has_scene else self._held.scene
        steps = self._looks.filter(look, request.progress, scene)
        pipeline = steps.pipeline(look.get("strength", 1))
        if pipeline.quantize:
            request.progress("Reducing colors", 0.5)
        if "flood" in look:
            for picture in given:
                picture.pixels[..., :3] = look["flood"] * white_of(picture.pixels)
        if look.get("colormap"):
            palette, given = recolor_colormap(pipeline, given[0], given[1:], scene), given[:1]
        else:
            options = {key: look[key] for key in ("blend", "keep_alpha") if key in look}
            placed = all(picture.origin for picture in (scene.picture, *given))
            palette = recolor(pipeline, given, scene=scene if placed else None, **options)
        rows = slice(margins[0], -margins[1] or None)
        return Reply(palette, [pack(picture.pixels[rows], picture) for picture in given])

    def do_pairs(self, request: Request, recipe: str, size: tuple[int, int]) -> Reply:
        taught = self._looks.taught(recipe, request.progress)
        afters = (read_source(plugin_library.pair_files(one)["after"]) for one in taught.kept)
        views = [
            previews.thumbnail(previews.shrunk(HostPicture(*after), PREVIEW_BOX), size)
            for after in afters
        ]
        options = taught.look.records[taught.record].options if views else {}
        return Reply(options, views)

    def do_learn(
        self,
        request: Request,
        pictures: Descriptions,
        box: tuple[int, int],
        add_to: str | None = None,
        without: Sequence[int] = (),
        folders: Sequence[str] = (),
        **options: Any,
    ) -> Reply:
        from engine.hosts.worker import teaching
        from engine.report.words import describe

        self._looks.made.pop(LEARNED, None)
        progress, new = request.progress, []
        if pictures:
            before, after = unpack(pictures, request.blobs)
            profiles = before.profile, after.profile
            new.append(Pair(before.pixels, after.pixels, *profiles, before.mask, "The two layers"))
        if folders:
            originals, finished = map(Path, folders)
            taught, pair = teaching.from_folders(originals, finished, options, progress)
        else:
            recipe = self._looks.taught(add_to, progress) if add_to else Taught(Filter(()))
            taught, pair = teaching.teach(recipe, new, without, options, progress)
        self._held = Held(HostPicture(pair.before, pair.before_profile), box)
        self._looks.made[LEARNED] = taught
        look = taught.look
        lines = [*describe(look), *(aside for record in look.records for aside in record.asides)]
        fine = bool(add_to) or any(findings.edit_size for findings in look.findings)
        lines = [for_dialog(one_line(line)) for line in lines]
        return Reply({"lines": lines, "fine": fine, "size": self._held.size})

    def do_batch(
        self, request: Request, recipe: str, folder: str, space: str | None = None, **choices: Any
    ) -> Reply:
        from engine.batch.run import run_batch
        from engine.batch.words import summary_lines

        look = self._looks.recipe(recipe, request.progress, space)
        with located(folder):
            Path(folder).stat()
        summary = run_batch(look, [Path(folder)], _batch_options(**choices), request.progress)
        failures = [f"{path}: {reason}" for path, reason in summary.failures[:_LISTED_FAILURES]]
        lines = [for_dialog(one_line(line)) for line in (*summary_lines(summary), *failures)]
        return Reply({"lines": lines, "fine": not summary.failures})

    def do_watch(
        self, request: Request, recipe: str, folder: str, space: str | None = None, **choices: Any
    ) -> Reply:
        from engine.batch.watch.config import WatchConfig
        from engine.hosts.worker.watching import watch

        options = _batch_options(**choices)
        watch(WatchConfig(recipe, Path(folder), options, table_space=space), request.progress)
        return Reply()

    def do_save_palette(
        self, request: Request, path: str, palette: list[str], name: str, replace: bool = False
    ) -> Reply:
        from engine.palette.files import write_palette

        colors = [parse_hex(code) for code in palette]
        return Reply(backup_notes(write_palette(Path(path), colors, name, overwrite=replace)))

    def _pipeline(self, look: Look, progress: Progress, draft: bool = False) -> Pipeline:
        steps = self._looks.filter(look, progress, self._held.scene, draft)
        return steps.pipeline(look.get("strength", 1))


def _batch_options(output: str, **choices: Any) -> "Options":
    from engine.batch.options import Options, changed_options

    return changed_options(Options(Path(output)), choices)


def _view(rgba: Bytes, **fields: Any) -> Reply:
    height, width, _ = rgba.shape
    return Reply({"width": width, "height": height, "palette": [], **fields}, [rgba])
