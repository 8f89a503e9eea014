"""Apply Recipe in the real Krita: the dialog, and the pixels that it makes."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import engine
from engine.images.reading import read_rgb
from engine.recipe.about import About
from engine.recipe.filter import Filter
from tests.hosts.krita.art import difference, scene
from tests.hosts.krita.remote import SRGB, TYPES
from tests.hosts.samples import write_double_exposure
from tests.hosts.warm_engine import cold, recorded

pytestmark = pytest.mark.hosts


def test_the_filter_menu_has_the_actions(krita):
    window = krita.app.activeWindow().qwindow()
    menus = {item.text().replace("&", ""): item.menu() for item in window.menuBar().actions()}
    texts = {action.text().replace("&", "") for action in menus["Filter"].actions()}
    titles = "Apply Recipe", "Learn from Layers", "Recolor", "Match to a Reference", "Reduce Colors"
    assert {f"Huememo: {title}..." for title in titles} <= texts


def test_preview_follows_the_slider_and_cancel_changes_nothing(krita, look):
    pixels = scene()
    document = krita.new_document(96, 64)
    krita.add_layer("Photo", pixels)
    history = krita.history()
    document.setModified(False)
    dialog = krita.choose("teal")
    assert difference(krita.previewed(dialog), look.apply(pixels)) <= 1
    for strength in (80, 60, 40):
        dialog.strength.slider.setValue(strength)
    assert difference(krita.previewed(dialog), look.apply(pixels, 0.4)) <= 1

    def thumbnail():
        return krita.picture(dialog.list.currentItem().icon().pixmap(72, 48))[..., :3]

    krita.wait(lambda: thumbnail().std(axis=(0, 1)).any(), "the thumbnail")
    expected = look.apply(pixels)[..., :3].mean(axis=(0, 1))
    assert difference(thumbnail().mean(axis=(0, 1)), expected) < 3

    result = krita.picture(dialog.pane.grab())
    krita.show_split(dialog)
    changed = (krita.picture(dialog.pane.grab()) != result).any(axis=2)
    third = changed.shape[1] // 3
    assert changed[:, :third].mean() > 0.5
    assert not changed[:, -third:].any()

    dialog.close_button.click()
    assert not krita.dialogs()
    assert (krita.history(), document.modified()) == (history, False)
    assert np.array_equal(krita.pixels("Photo"), pixels)


@pytest.mark.parametrize(
    ("depth", "profile"),
    [
        ("U8", SRGB),
        ("U8", "ClayRGB-elle-V2-g22.icc"),
        ("U16", "sRGB-elle-V2-g10.icc"),
        ("U16", "LargeRGB-elle-V2-g22.icc"),
        ("F16", "sRGB-elle-V2-g10.icc"),
        ("F32", "Rec2020-elle-V4-g10.icc"),
    ],
)
def test_result_equals_engine_run_on_the_file_that_krita_exports(krita, tmp_path, depth, profile):
    kind = TYPES[depth]
    white = np.iinfo(kind).max if depth[0] == "U" else 1
    pixels = (scene(soft_edge=True) / 255 * white).astype(kind)
    document = krita.new_document(96, 64, depth, profile)
    krita.add_layer("Photo", pixels)
    options = krita.api.InfoObject()
    for name, value in {"alpha": True, "saveSRGBProfile": True, "saveProfile": True}.items():
        options.setProperty(name, value)
    options.setProperty("forceSRGB", False)
    options.setProperty("flatten", True)
    exported = tmp_path / ("photo.png" if depth[0] == "U" else "photo.tif")
    document.waitForDone()
    assert document.exportImage(str(exported), options)
    krita.desktop.engine("run", "teal", exported, "-o", tmp_path / "out")
    expected, _ = read_rgb(tmp_path / "out" / exported.name)

    krita.apply(krita.choose("teal"))
    result = krita.pixels("Photo")
    assert difference(result, pixels) > 0.05 * white
    assert difference(result, expected) <= white / 255
    assert np.array_equal(result[..., 3], pixels[..., 3])


def test_feathered_selection_on_a_layer_that_leaves_the_canvas(krita, look):
    pixels, area = scene(300, 200, soft_edge=True), (-40, -30, 300, 200)
    krita.new_document(200, 150)
    krita.add_layer("Photo", pixels, -40, -30)
    mask = np.zeros((150, 200), np.uint8)
    mask[50:100, 60:145] = 3 * np.arange(1, 86)
    krita.select_pixels(mask)
    dialog = krita.choose("teal")
    assert "Only the selection" in dialog.note.text()
    share = np.zeros((200, 300, 1))
    share[30:180, 40:240, 0] = mask / 255
    expected = pixels + share * (look.apply(pixels).astype(float) - pixels)
    assert difference(krita.previewed(dialog), expected[30:180, 40:240]) <= 1
    krita.apply(dialog)
    result = krita.pixels("Photo", area)
    assert difference(result, expected) <= 1
    assert np.array_equal(result[share[..., 0] == 0], pixels[share[..., 0] == 0])

    krita.trigger("edit_undo")
    krita.trigger("deselect")
    krita.apply(krita.choose("teal"))
    assert difference(krita.pixels("Photo", area), look.apply(pixels)) <= 1


def test_a_window_sees_the_pixels_around_the_selection(krita, tmp_path):
    look = write_double_exposure(tmp_path / "double.huememo")
    pixels = scene(200, 170)
    krita.new_document(200, 170)
    krita.add_layer("Photo", pixels)
    mask = np.zeros((170, 200), np.uint8)
    mask[60:110, 10:80] = 255
    krita.select_pixels(mask)
    dialog = krita.choose("teal")
    krita.pick_file(dialog.open_button, tmp_path / "double.huememo")
    krita.wait(lambda: dialog.model.recipe.recipe != "teal" and dialog.is_idle(), "the recipe")
    krita.apply(dialog)
    expected = np.where(mask[..., None], look.apply(pixels), pixels)
    assert difference(krita.pixels("Photo"), expected) <= 1


def test_a_shared_file_shows_as_text_is_remembered_and_joins_the_library(krita, look, tmp_path):
    name, words = "<h1>Zoë</h1>", '<img src="x"><b>bold</b>'
    Filter(look.steps, About(name, words, author="<i>A</i>")).save(tmp_path / "gift é.huememo")
    (tmp_path / "broken.huememo").write_bytes(b"not a recipe")
    krita.new_document(96, 64)
    krita.add_layer("<b>Photo</b>", scene())
    dialog = krita.choose("teal", 70)
    krita.pick_file(dialog.open_button, tmp_path / "broken.huememo")
    assert "broken.huememo" in krita.wait(dialog.message.text, "the message")
    krita.pick_file(dialog.open_button, tmp_path / "gift é.huememo")
    krita.wait(lambda: dialog.model.recipe.name == name and dialog.is_idle(), "the recipe")
    assert dialog.about.toPlainText() == f"{words}\nBy <i>A</i>"
    plain = krita.driver.QtCore.Qt.TextFormat.PlainText
    equal = krita.driver.import_module("operator").eq
    assert all(equal(label.textFormat(), plain) for label in (dialog.note, dialog.message))
    krita.apply(dialog)
    assert difference(krita.pixels("<b>Photo</b>"), look.apply(scene(), 0.7)) <= 1

    dialog = krita.open("apply")
    assert krita.wait(lambda: dialog.model.recipe, "the list").name == name
    assert dialog.strength.box.value() == 70
    assert "is in your library" in krita.press(dialog, dialog.add_button)
    assert dialog.model.recipe.in_library
    assert dialog.model.recipe.recipe in krita.desktop.engine("list").stdout


def test_apply_to_folder_needs_no_document_and_goes_on_after_stop(krita, recipe_file, tmp_path):
    pixels, names = scene(300, 200), [f"{number}.png" for number in range(60)]
    Image.fromarray(pixels).save(tmp_path / names[0])
    for name in names[1:]:
        (tmp_path / name).write_bytes((tmp_path / names[0]).read_bytes())
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    dialog = krita.choose("teal", 50)
    assert not dialog.apply_button.isEnabled()
    dialog.folder_button.click()
    batch = krita.dialog("FolderDialog")
    batch.folder.setText(str(tmp_path))
    batch.start_button.click()
    batch.stop_button.click()
    assert "Stopped" in batch.message.text()
    assert krita.press(batch, batch.start_button) == "Some pictures failed."
    assert "bad.png" in batch.report.toPlainText()
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == set(names)
    expected = engine.load(recipe_file).apply(pixels, 0.5)
    assert np.array_equal(read_rgb(tmp_path / "out/59.png")[0], expected)


@pytest.mark.parametrize("interruption", ["killed", "stopped", "closed"])
def test_interrupted_work_changes_no_pixel(krita, interruption):
    krita.new_document(96, 64)
    krita.add_layer("Photo", scene())
    history = krita.history()
    with cold(krita.desktop):
        dialog = krita.choose("teal")
    krita.previewed(dialog)
    (worker,) = krita.engines()
    worker.suspend()  # So that the work is sure to be under way, while Krita still answers.
    dialog.apply_button.click()
    assert dialog.progress.isVisible()
    if interruption == "killed":
        worker.kill()
        assert "engine doctor" in krita.wait(dialog.message.text, "the message")
        assert not dialog.apply_button.isEnabled()
    elif interruption == "stopped":
        dialog.stop_button.click()
        worker.resume()
        assert dialog.apply_button.isEnabled()
    dialog.close()
    assert krita.history() == history
    assert np.array_equal(krita.pixels("Photo"), scene())


@pytest.mark.parametrize("action", ["apply", "learn", "reduce"])
def test_a_missing_engine_says_what_to_run(krita, action):
    krita.new_document(96, 64)
    krita.add_layer("Photo", scene())
    with recorded(krita.desktop, "/nowhere/python"):
        dialog = krita.open(action)
    assert "engine install krita" in krita.wait(dialog.message.text, "the message")
    assert not dialog.model.ready


def test_repeat_applies_the_last_look_and_each_action_can_take_a_shortcut(krita, look):
    krita.new_document(96, 64)
    krita.add_layer("First", scene())
    krita.apply(krita.choose("teal", 60))
    krita.add_layer("Second", scene(seed=2))
    window = krita.driver.import_module("builtins").int(krita.app.activeWindow().qwindow().winId())
    steps = len(krita.history())
    krita.desktop.xdotool("windowfocus", "--sync", window, "key", "ctrl+alt+j")
    krita.wait(lambda: len(krita.history()) > steps, "the key")
    krita.wait(lambda: not krita.dialogs(), "Repeat")
    assert difference(krita.pixels("Second"), look.apply(scene(seed=2), 0.6)) <= 1
    listed = ElementTree.parse(krita.resources / "actions/huememo.action").findall(".//Action")
    assert len(listed) == 6
    for action in listed:
        assert krita.app.action(action.get("name")).text().replace("&", "") == action[0].text
