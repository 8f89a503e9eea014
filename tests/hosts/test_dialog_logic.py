"""What the dialogs do in either host, with the real engine and no screen."""

import os
import re
import sys
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import engine
from engine.color.hexcodes import parse_hex
from engine.report.words import describe
from plugins.common.dialogs import (
    ApplyDialog,
    LearnDialog,
    MatchDialog,
    RecolorDialog,
    ReduceDialog,
)
from tests.hosts.samples import ADOBE_RGB, colors_in, distance, photo, warmed, write_negative
from tests.hosts.stand_in import StandIn

PHOTO = photo(2)
RED, ORANGE, GREEN, BLUE = (200, 50, 50), (200, 140, 50), (50, 180, 60), (50, 80, 200)
FLATS = np.repeat(np.repeat(np.uint8([[RED, ORANGE, GREEN]]), 60, axis=0), 60, axis=1)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("dialogs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUEMEMO_DATA", str(home / "data"))
        patch.setenv("HUEMEMO_CACHE", str(home / "cache"))
        host = StandIn(sys.executable)
    with host.engine:
        yield host


@pytest.fixture
def host(running):
    running.settings.clear()
    yield running
    running.dialog.close()


@pytest.fixture(scope="module")
def vignette(tmp_path_factory):
    """A recipe that depends on position."""
    across = np.linspace(-1, 1, len(PHOTO)) ** 2
    dimmed = np.uint8(PHOTO * (1 - 0.3 * (across[:, None] + across))[..., None])
    look = engine.learn(PHOTO, dimmed)
    assert look.pipeline().needs.position
    look.save(path := tmp_path_factory.mktemp("recipe") / "vignette.huememo")
    return str(path)


def test_the_preview_zooms_pans_and_equals_the_result(host, vignette):
    host.remember(recipe=vignette, strength=70)
    whole = photo(1)
    dialog = host.show(ApplyDialog, whole)
    dialog.pane.resized(200, 128)
    host.wait(lambda: dialog.recipe)
    expected = engine.load(vignette).apply(whole, 0.7)
    small = np.asarray(Image.fromarray(expected).resize((128, 128), Image.Resampling.LANCZOS))
    assert distance(host.previewed(), small).mean() < 1.5
    dialog.viewer.full_button.changed()
    assert np.array_equal(host.previewed(), expected[192:320, 156:356])
    for event, x, y in (("press", 90, 90), ("drag", 50, 60), ("release", 50, 60)):
        dialog.pane.pointed(event, x, y)
    assert np.array_equal(host.previewed(), expected[222:350, 196:396])
    dialog.pane.pointed("in", 100, 64)
    dialog.viewer.mode.edit("original")
    assert np.array_equal(host.previewed(), whole[254:318, 246:346])
    assert dialog.pane.factor == 2
    host.press(dialog.apply_button)
    assert np.array_equal(host.pixels, expected)


def test_a_layer_gets_its_share_of_the_whole_picture(host, vignette):
    host.remember(recipe=vignette)
    dialog = host.show(ApplyDialog, PHOTO[10:90, 150:].copy(), composite=PHOTO, origin=(150, 10))
    host.wait(lambda: dialog.recipe)
    preview = host.previewed()
    host.press(dialog.apply_button)
    assert np.array_equal(host.pixels, preview[10:90, 150:])
    assert np.array_equal(preview[90:], PHOTO[90:])
    assert distance(host.pixels, engine.load(vignette).apply(PHOTO)[10:90, 150:]).max() <= 1


def test_a_draft_of_the_whole_picture_is_close_and_a_click_finds_the_layer(host, tmp_path):
    def multiplied(layer):
        return np.rint(PHOTO[20:80, 50:230] * (layer / 255))

    composite = PHOTO.copy()
    composite[20:80, 50:230] = multiplied(FLATS)
    shown = {"composite": composite, "origin": (50, 20), "blend": multiplied}
    host.remember(recipe=write_negative(tmp_path / "negative.cube"))
    dialog = host.show(ApplyDialog, FLATS, **shown)
    host.wait(lambda: dialog.recipe)
    host.previewed()
    views = []
    dialog.shown = views.append
    dialog.strength.edit(70)
    result = host.previewed()
    draft = np.frombuffer(views[0].rgba, np.uint8).reshape(*result.shape[:2], 4)[..., :3]
    assert not views[0].exact and distance(draft, result).max() <= 3
    assert distance(result, composite).max() > 50
    dialog.close()

    dialog = host.show(RecolorDialog, FLATS, **shown)
    dialog.pane.resized(256, 256)
    host.previewed()
    dialog.tool.edit("keep")
    host.click(200, 70)
    host.wait(lambda: dialog.marks)
    assert dialog.staying.value == ["#32b43c"]
    host.click(200, 90)
    host.wait(lambda: "empty there" in dialog.message.value)


def test_a_layer_that_is_covered_is_shown_alone(host):
    dialog = host.show(RecolorDialog, FLATS, composite=PHOTO, blend=lambda _: PHOTO[:60, :180])
    assert np.array_equal(host.previewed(), FLATS) and not dialog.viewer.whole.value


def test_learn_takes_its_options_from_the_form_and_the_library_can_be_tidied(host):
    dialog = host.show(LearnDialog, PHOTO, warmed(PHOTO))
    host.wait(lambda: dialog.form.is_made)
    controls = dialog.form.controls
    assert {"target", "spatial", "match", "conflicts"} <= set(controls)
    controls["k"].edit("many")
    host.wait(lambda: dialog.ready)
    assert "Clusters is “many”" in dialog.message.value
    controls["k"].edit(" 3 ")
    controls["spatial"].edit(False)
    assert dialog.form.options() == {"k": 3, "spatial": False}
    dialog.viewer.mode.edit("result")
    assert distance(host.previewed(), warmed(PHOTO)).mean() < 1
    dialog.name.edit("Warm")
    host.press(dialog.library_button)

    dialog = host.show(ApplyDialog, PHOTO)
    host.press(dialog.rename_button, "Été")
    assert (dialog.recipe.name, dialog.recipe.teachable) == ("Été", True)
    assert "warm" not in [recipe.recipe for recipe in dialog.recipes]
    assert "starter" in host.press(dialog.rename_button, "Silver")
    host.press(dialog.delete_button, False)
    assert dialog.recipe.name == "Été"
    host.press(dialog.delete_button, True)
    assert all(recipe.starter for recipe in dialog.recipes)
    assert not dialog.delete_button.enabled


def test_reduce_locks_a_clicked_swatch_and_takes_a_given_palette(host, tmp_path):
    dialog = host.show(ReduceDialog, PHOTO)
    host.wait(lambda: dialog.form.is_made)
    host.previewed()
    locked = dialog.swatches.value[8]
    dialog.swatches.click(0.5)
    dialog.colors.edit(3)
    host.previewed()
    assert locked in dialog.swatches.value and len(dialog.swatches.value) == 3
    dialog.palette.edit("host:Ink")
    assert colors_in(host.previewed()) == {(0, 0, 0), (255, 255, 255), RED}
    (tmp_path / "two.hex").write_text("102030\nf0e0d0\n")
    host.press(dialog.open_button, str(tmp_path / "two.hex"))
    dialog.form.controls["dither"].edit("floyd-steinberg")
    dialog.form.controls["dither_strength"].edit(40)
    preview = host.previewed()
    host.press(dialog.apply_button)
    options = {"palette": tmp_path / "two.hex", "dither": "floyd-steinberg", "dither_strength": 0.4}
    assert np.array_equal(host.pixels, engine.step("quantize", **options).apply(PHOTO))
    assert np.array_equal(host.pixels, preview)


def test_an_edited_swatch_recolors_its_own_pixels_alone(host):
    dialog = host.show(ReduceDialog, PHOTO)
    host.wait(lambda: dialog.form.is_made)
    dialog.colors.edit(6)
    expected = host.previewed().copy()
    dialog.tool.edit("edit")
    for place, code in ((2, "#0000ff"), (4, "#00ff00")):
        expected[(expected == parse_hex(dialog.swatches.value[place])).all(2)] = parse_hex(code)
        host.answers.append(code)
        dialog.swatches.click((place + 0.5) / 6)
        assert (host.previewed() != expected).any(axis=2).mean() < 0.002
        assert dialog.swatches.value[place] == code
    host.press(dialog.apply_button)
    assert colors_in(host.pixels) == colors_in(expected) == set(map(parse_hex, dialog.outcome))


def test_learning_from_folders_names_what_was_passed_over(host, tmp_path):
    for folder, change in (("raw", np.copy), ("done", warmed)):
        (tmp_path / folder).mkdir()
        Image.fromarray(change(PHOTO[::2, ::2])).save(tmp_path / folder / "one.png")
    Image.fromarray(FLATS).save(tmp_path / "raw/alone.png")
    dialog = host.show(LearnDialog, FLATS, FLATS)
    dialog.viewer.mode.edit("result")
    host.press(dialog.folders_button, str(tmp_path / "raw"), str(tmp_path / "done"))
    assert distance(host.previewed(), warmed(PHOTO[::2, ::2])).mean() < 1
    assert "alone.png has no partner" in dialog.report.value


def test_recolor_by_clicks_and_mend_what_was_saved(host):
    def colors():
        return [tuple(color) for color in host.previewed()[0, ::60].tolist()]

    dialog = host.show(RecolorDialog, FLATS)
    dialog.pane.resized(180, 60)
    host.previewed()
    host.click(10, 10, "#3250c8", times=2)
    assert colors() == [BLUE, ORANGE, GREEN]
    dialog.range.edit(400)
    assert distance(colors()[1], ORANGE).max() > 25
    dialog.tool.edit("keep")
    host.click(70, 10)
    host.click(130, 10)
    assert colors() == [BLUE, ORANGE, GREEN]
    assert "in your library" in host.press(dialog.save_button, "Blue team")

    dialog = host.show(RecolorDialog, FLATS)
    dialog.pane.resized(180, 60)
    host.wait(lambda: "blue-team" in dialog.base.labels)
    dialog.base.edit("blue-team")
    host.previewed()
    host.click(130, 10, "#808080")
    assert colors() == [BLUE, ORANGE, (128, 128, 128)]
    dialog.tool.edit("keep")
    host.click(10, 10)
    host.press(dialog.apply_button)
    assert colors_in(host.pixels) == {RED, ORANGE, (128, 128, 128)}


def test_a_color_is_kept_from_a_recipe_that_makes_all_colors_gray(host, tmp_path):
    dialog = host.show(RecolorDialog, FLATS)
    dialog.pane.resized(180, 60)
    host.wait(lambda: "silver" in dialog.base.labels)
    dialog.base.edit("silver")
    gray = host.previewed()
    host.click(130, 10, None)  # The color chooser is cancelled.
    assert not dialog.marks and not dialog.undo_button.enabled
    dialog.tool.edit("keep")
    host.click(70, 10)
    host.press(dialog.undo_button)
    host.click(10, 10)
    expected = np.hstack([FLATS[:, :60], gray[:, 60:]])
    assert np.array_equal(host.previewed(), expected)
    host.press(dialog.save_button, dialog.recipe_name())
    host.engine.save("silver-mended", str(tmp_path / "mended.huememo")).result()
    host.engine.remove("silver-mended").result()
    mended = engine.load(tmp_path / "mended.huememo")
    assert np.array_equal(mended.apply(FLATS), expected)
    assert describe(mended)[-1] == "Step 2: Keeps the earlier steps off some colors."
    wide = engine.load("silver").apply(FLATS, profile=ADOBE_RGB)
    wide[:, :60] = FLATS[:, :60]
    assert np.array_equal(mended.apply(FLATS, profile=ADOBE_RGB), wide)
    # It takes back its own recipe's steps, and none that run ahead of them.
    negative = engine.load(write_negative(tmp_path / "negative.cube"))
    assert np.array_equal(engine.Filter(negative.steps + mended.steps).apply(255 - FLATS), expected)


def test_a_clicked_thing_changes_alone_and_is_found_again(host, model, tmp_path):
    """The suit is orange, and the shuttle's tank and the flag's stripes nearly so."""
    whole, suit, tank = photo(1), np.s_[300:480, 40:110], np.s_[20:90, 395:420]
    dialog = host.show(RecolorDialog, whole)
    dialog.pane.resized(512, 512)
    dialog.viewer.outline.edit(False)
    host.previewed()
    dialog.kind.edit("thing")
    host.click(100, 300, "#2080a0")
    dialog.tool.edit("keep")
    host.click(25, 165)
    preview = host.previewed()
    assert distance(preview[300, 100], (0x20, 0x80, 0xA0)).max() <= 1
    assert distance(preview, whole)[suit].mean() > 50
    assert np.array_equal(preview[:140], whole[:140])
    dialog.tool.edit("extend")
    host.click(407, 50)
    assert distance(host.previewed(), whole)[tank].mean() > 5
    dialog.tool.edit("keep")
    host.click(100, 300)
    dialog.area.edit(20)
    assert np.array_equal(host.previewed()[295:305, 95:105], whole[295:305, 95:105])
    for _ in range(2):
        host.press(dialog.undo_button)
    host.press(dialog.save_button, "Teal suit")
    host.engine.save("teal-suit", str(tmp_path / "suit.huememo")).result()
    host.engine.remove("teal-suit").result()
    host.press(dialog.apply_button)
    assert np.array_equal(host.pixels, preview)

    other = np.ascontiguousarray(whole[:, ::-1])
    found = engine.load(tmp_path / "suit.huememo").apply(other)[:, ::-1]
    assert distance(found, preview)[suit].mean() < 5
    assert np.array_equal(found[:140], whole[:140])


def test_pairs_are_added_to_a_received_recipe_and_removed_again(host, tmp_path):
    def teach(before, after):
        dialog = host.show(LearnDialog, before, after)
        dialog.viewer.mode.edit("result")
        host.wait(lambda: "received" in dialog.add_to.labels)
        dialog.add_to.edit("received")
        return dialog, host.previewed()

    def applied(pixels):
        host.engine.save("received", str(tmp_path / "now.huememo"), replace=True).result()
        return engine.load(tmp_path / "now.huememo").apply(pixels)

    host.engine.add(write_negative(tmp_path / "negative.cube"), "Received").result()
    wanted = [np.full_like(FLATS[:, :60], color) for color in (GREEN, BLUE)]
    dialog, preview = teach(FLATS[:, :60], wanted[0])
    assert np.array_equal(preview, wanted[0]) and not dialog.pairs.items
    host.press(dialog.library_button, True)
    dialog, _ = teach(FLATS[:, 120:], wanted[1])
    host.press(dialog.library_button)
    assert colors_in(applied(FLATS[:, ::120])) == {GREEN, BLUE}

    dialog, _ = teach(FLATS, FLATS)
    thumbnails = [tuple(view.rgba[:3]) for view in dialog.pairs.pictures.values()]
    assert thumbnails == [GREEN, BLUE]
    dialog.use_layers.edit(False)
    dialog.pairs.edit("0")
    host.press(dialog.remove_button)
    host.press(dialog.library_button, True)
    assert applied(FLATS[:1, ::120]).tolist() == [[[255 - level for level in RED], list(BLUE)]]
    dialog, _ = teach(FLATS, FLATS)
    dialog.use_layers.edit(False)
    host.press(dialog.remove_button)
    host.press(dialog.library_button, True)
    assert np.array_equal(applied(PHOTO), 255 - PHOTO)
    host.engine.remove("received").result()


def test_a_mended_recipe_keeps_its_pairs_and_what_was_kept(host, tmp_path):
    swapped = np.ascontiguousarray(FLATS[..., ::-1])
    dialog = host.show(LearnDialog, FLATS[:, :120], swapped[:, :120])
    dialog.name.edit("Swap")
    host.press(dialog.library_button)
    dialog = host.show(RecolorDialog, FLATS)
    dialog.pane.resized(180, 60)
    host.wait(lambda: "swap" in dialog.base.labels)
    dialog.base.edit("swap")
    dialog.tool.edit("keep")
    host.previewed()
    host.click(70, 10)
    host.press(dialog.save_button, dialog.recipe_name(), True)
    assert not dialog.marks and tuple(host.previewed()[0, 70]) == ORANGE

    dialog = host.show(LearnDialog, FLATS[:, 120:], swapped[:, 120:])
    host.wait(lambda: "swap" in dialog.add_to.labels)
    dialog.add_to.edit("swap")
    host.press(dialog.file_button, str(tmp_path / "swap.huememo"))
    host.engine.remove("swap").result()
    assert len(dialog.pairs.items) == 1
    result = engine.load(tmp_path / "swap.huememo").apply(FLATS[:1, ::60])
    assert np.array_equal(result, [[RED[::-1], ORANGE, GREEN[::-1]]])


def test_a_narrow_range_spares_a_close_hue(host):
    close = (200, 80, 50)
    dialog = host.show(RecolorDialog, np.uint8([[RED, close]]))
    dialog.pane.resized(2, 2)
    host.previewed()
    host.click(0, 0.5, "#3250c8")
    assert distance(host.previewed()[0, 1], close).max() > 30
    dialog.range.edit(20)
    assert distance(host.previewed()[0], [BLUE, close]).max() <= 3


def test_match_follows_a_layer_or_a_file(host, tmp_path):
    dark = np.uint8(PHOTO * [0.7, 0.6, 0.5])
    Image.fromarray(PHOTO).save(tmp_path / "reference.png")
    dialog = host.show(MatchDialog, dark, PHOTO)
    host.wait(lambda: dialog.form.is_made)
    dialog.reference.edit("1")
    by_layer = host.previewed()
    assert distance(by_layer, PHOTO).mean() < distance(dark, PHOTO).mean() / 3
    host.press(dialog.open_button, str(tmp_path / "reference.png"))
    host.press(dialog.apply_button)
    assert distance(host.pixels, by_layer).max() <= 2


@pytest.mark.parametrize("watch", [False, True])
def test_a_folder_gets_variants_of_chosen_layers_with_their_dates(host, tmp_path, watch):
    swap = "{{learn: {{colors: {{'#c83232': '{}'}}}}}}"
    variants = f"blue: [{swap.format('#3250c8')}], green: [{swap.format('#32b43c')}]"
    (tmp_path / "teams.yaml").write_text(f"version: 2\nvariants: {{{variants}}}")
    (inbox := tmp_path / "inbox").mkdir()
    with ZipFile(inbox / "page.ora", "w") as page:
        page.writestr("mimetype", "image/openraster")
        stack = '<layer name="logo" src="1.png" x="1"/><layer name="flats 1" src="2.png"/>'
        page.writestr("stack.xml", f'<image w="2" h="1"><stack>{stack}</stack></image>')
        for width in (1, 2):
            with page.open(f"{width}.png", "w") as file:
                Image.new("RGBA", (width, 1), RED).save(file, "PNG")
    os.utime(inbox / "page.ora", (1e9, 1e9))
    applying = host.show(ApplyDialog, FLATS)
    host.press(applying.open_button, str(tmp_path / "teams.yaml"))
    host.press(applying.folder_button)
    dialog = host.dialog
    choices = {"folder": str(inbox), "layers": "flat*; !logo", "format": "png", "watch": watch}
    for name, value in {**choices, "variants": True, "keep_dates": True}.items():
        getattr(dialog, name).edit(value)
    dialog.start_button.changed()
    host.wait(lambda: dialog.ready or re.search("[1-9] (failed|written, 0)", dialog.progress.label))
    assert not dialog.message.value and "failed" not in dialog.progress.label, dialog.report.value
    for name, color in (("blue", BLUE), ("green", GREEN)):
        result = inbox / f"out/page-{name}.png"
        assert np.asarray(Image.open(result))[0, :, :3].tolist() == [list(color), list(RED)]
        assert result.stat().st_mtime == 1e9
    applying.close()


def test_a_table_is_told_its_color_space(host, tmp_path):
    (table := tmp_path / "half.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n0.5 0.5 0.5\n")
    (inbox := tmp_path / "inbox").mkdir()
    Image.fromarray(FLATS).save(inbox / "flats.png")
    expected = engine.load(table, space="linear").apply(FLATS)
    applying = host.show(ApplyDialog, FLATS)
    host.press(applying.open_button, str(table))
    assert distance(host.previewed(), FLATS / 2).max() <= 1
    applying.space.edit("linear")
    assert np.array_equal(host.previewed(), expected) and distance(expected, FLATS / 2).max() > 30
    host.press(applying.folder_button)
    host.dialog.folder.edit(str(inbox))
    host.press(host.dialog.start_button)
    assert np.array_equal(np.asarray(Image.open(inbox / "out/flats.png")), expected)
    host.dialog = applying
    host.press(applying.add_button)
    assert np.array_equal(host.previewed(), expected) and not applying.space.value
    host.press(applying.delete_button, True)


def test_a_folder_is_watched_until_stop(host, tmp_path):
    host.remember(recipe=write_negative(tmp_path / "negative.cube"))
    (inbox := tmp_path / "inbox").mkdir()
    applying = host.show(ApplyDialog, PHOTO)
    host.press(applying.folder_button)
    dialog = host.dialog
    dialog.folder.edit(str(inbox))
    dialog.watch.edit(True)
    dialog.start_button.changed()
    host.wait(lambda: "Watching" in dialog.progress.label or dialog.message.value)
    assert not dialog.message.value
    Image.fromarray(FLATS).save(inbox / "late.png")
    host.wait(lambda: "1 written" in dialog.progress.label)
    dialog.stop_button.changed()
    assert np.array_equal(np.asarray(Image.open(inbox / "out/late.png")), 255 - FLATS)
    assert host.engine.version().result()
    applying.close()
