"""The worker, through the client that the plugins use. No host is needed."""

import os
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
from PIL import Image

import engine
from engine.base.progress import silent
from engine.color.hexcodes import parse_hex
from engine.color.pixels import to_depth
from engine.color.profiles import linear_srgb_profile
from engine.hosts.worker.library import Taught
from engine.hosts.worker.request import Request
from engine.hosts.worker.session import Session
from engine.hosts.worker.teaching import teach
from engine.learning.pair import Pair
from engine.recipe import library
from engine.recipe.about import About
from engine.steps.spare import SpareStep
from plugins.common import layers
from plugins.common.client import LEARNED, Engine, recipe_look, reduce_look
from plugins.common.jobs import EngineError, run
from plugins.common.pictures import LINEAR_SRGB, Layout, Picture
from tests.hosts.samples import (
    ADOBE_RGB,
    colors_in,
    distance,
    photo,
    warmed,
    with_alpha,
    write_negative,
)

PHOTO = photo()
DEPTHS = {"u8": np.uint8, "u16": np.uint16, "f16": np.float16, "f32": np.float32}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("worker")


@pytest.fixture(scope="module")
def worker(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUEMEMO_DATA", str(home / "data"))
        patch.setenv("HUEMEMO_CACHE", str(home / "cache"))
        started = Engine("krita", python=sys.executable)
    with started:
        yield started


@pytest.fixture(scope="module")
def warm(home):
    engine.learn(PHOTO, warmed(PHOTO)).save(home / "warm.huememo")
    return str(home / "warm.huememo")


@pytest.fixture(scope="module")
def negative(home):
    return write_negative(home / "negative.cube")


def picture(pixels, mask=None, order=None, profile=None):
    depth = next(name for name, dtype in DEPTHS.items() if pixels.dtype == dtype)
    layout = Layout(depth, order or "RGBA"[: pixels.shape[2]], profile)
    return Picture(
        *pixels.shape[1::-1], layout, pixels.tobytes(), None if mask is None else mask.tobytes()
    )


def recolored(worker, look, *arrays, mask=None, **layout):
    """Stream arrays as layers, and give the results and the palette."""
    results = [np.zeros_like(pixels) for pixels in arrays]

    def layer(pixels, result):
        def write(top, rows, content):
            result[top : top + rows].flat = np.frombuffer(content, pixels.dtype)

        return layers.Layer(
            *picture(pixels, **layout)[:3],
            lambda top, rows: pixels[top : top + rows].tobytes(),
            write,
            None if mask is None else lambda top, rows: mask[top : top + rows].tobytes(),
        )

    palette = run(layers.recolor(worker, look, list(map(layer, arrays, results))))
    return *results, palette


def shown(view):
    return np.frombuffer(view.rgba, np.uint8).reshape(view.height, view.width, 4)


def refusal(job):
    with pytest.raises(EngineError) as caught:
        job.result()
    return caught.value


@pytest.mark.parametrize(
    ("depth", "order", "profile"),
    [
        ("u8", "RGB", None),
        ("u8", "BGRA", ADOBE_RGB),
        ("u16", "BGRA", LINEAR_SRGB),
        ("f16", "RGBA", LINEAR_SRGB),
    ],
    ids=["u8", "u8 Adobe", "u16 linear", "f16 linear"],
)
def test_every_layout_gets_what_the_python_api_gives(worker, warm, depth, order, profile):
    channels = ["RGBA".index(letter) for letter in order]
    rgba = to_depth(with_alpha(PHOTO), np.float32 if depth == "f16" else DEPTHS[depth])
    stored = rgba.astype(DEPTHS[depth])
    icc = linear_srgb_profile() if profile == LINEAR_SRGB else profile
    expected = engine.load(warm).apply(stored.astype(rgba.dtype), 0.7, icc).astype(stored.dtype)
    look = recipe_look(warm, 0.7)
    result, _ = recolored(worker, look, stored[..., channels], order=order, profile=profile)
    assert (result == expected[..., channels]).all()


def test_strips_with_a_window_and_a_mask_join_without_seams(worker, home, monkeypatch):
    from scipy.ndimage import uniform_filter

    monkeypatch.setattr(layers, "_STRIP_BYTES", 1)
    monkeypatch.setattr(layers, "_TILE_ROWS", 5)
    look = engine.learn(PHOTO, uniform_filter(PHOTO, (3, 3, 1)), window=5)
    look.save(home / "soft.huememo")
    mask = with_alpha(PHOTO)[..., 3].T
    result, _ = recolored(worker, recipe_look(str(home / "soft.huememo")), PHOTO, mask=mask)
    assert distance(result, look.apply(PHOTO, mask=mask)).max() <= 1
    assert (result[0] == PHOTO[0]).all() and distance(result, PHOTO).max() > 20


def test_reducing_equals_the_python_api(worker):
    poster = engine.quantize(PHOTO, 9, dither="floyd-steinberg")
    result, palette = recolored(worker, reduce_look(9, dither="floyd-steinberg"), PHOTO)
    assert (result == poster.palette[poster.indices]).all()
    assert [parse_hex(code) for code in palette] == [tuple(row) for row in poster.palette.tolist()]


def test_a_palette_is_chosen_for_the_selection_and_fades_with_it(worker):
    pixels = PHOTO.copy()
    pixels[:, :80] = (0, 255, 0)
    mask = np.zeros(PHOTO.shape[:2], np.uint8)
    mask[:, 80:90], mask[:, 90:] = 128, 255
    result, palette = recolored(worker, reduce_look(4), pixels, mask=mask)
    hard, _ = recolored(worker, reduce_look(4), pixels, mask=np.uint8(mask > 0) * 255)
    assert (result[:, :80] == pixels[:, :80]).all()
    assert colors_in(result[:, 90:]) == set(map(parse_hex, palette)) and len(palette) == 4
    assert distance(result, hard / 2 + pixels / 2)[:, 80:90].max() <= 1


def test_layers_with_and_without_alpha_share_a_palette_and_locked_alpha_stays(worker):
    soft = with_alpha(warmed(PHOTO))
    look = {**reduce_look(8), "keep_alpha": True}
    first, second, palette = recolored(worker, look, PHOTO, soft)
    assert (second[..., 3] == soft[..., 3]).all()
    assert colors_in(first) | colors_in(second[:, 1:, :3]) == set(map(parse_hex, palette))
    assert distance(second, soft)[:, 1:10].mean() < 20  # The faint edge keeps its colors.


def test_previews_are_srgb_and_stay_inside_the_selection(worker, negative):
    from skimage.color import rgb2xyz
    from skimage.color.colorconv import rgb_from_xyz

    linear = np.float32(rgb2xyz(PHOTO) @ rgb_from_xyz.T)
    view = worker.hold(picture(linear, profile=LINEAR_SRGB), (500, 500)).result()
    assert distance(shown(view)[..., :3], PHOTO).max() <= 1

    mask = np.zeros((100, 400), np.uint8)
    mask[:, 200:] = 255
    worker.hold(picture(np.full((100, 400, 3), 55, np.uint8), mask), (200, 200))
    after = shown(worker.preview(recipe_look(negative)).result())
    assert after.shape == (50, 200, 4)
    assert (after[:, :100, :3] == 55).all() and (after[:, 100:, :3] == 200).all()
    thumbnail = shown(worker.thumbnail(negative, (30, 20)).result())
    assert thumbnail.shape == (20, 30, 4) and colors_in(thumbnail) == {(200, 200, 200, 255)}


def test_a_shared_file_is_described_as_plain_lines_and_added_once(worker, warm, home):
    about = About("Two\nlines", "\x1b[31m<b>bold</b>", "Zoë")
    replace(engine.load(warm), about=about).save(home / "ünï.huememo")
    opened = worker.open(str(home / "ünï.huememo")).result()
    assert opened[1:7] == ("Two lines", "\\x1b[31m<b>bold</b>", "Zoë", "", False, False)
    added = worker.add(opened.recipe).result()
    assert added.in_library and added in worker.library().result()
    assert refusal(worker.add(opened.recipe)).kind == "taken"
    assert worker.add(opened.recipe, replace=True).result() == added
    assert refusal(worker.add(opened.recipe, "Skin")).kind == "input"  # A starter's name.


def test_pairs_are_kept_privately_and_only_for_the_recipe_they_taught(worker, warm, home):
    ramp = np.linspace(60, 220, 60)[None, :, None] + np.linspace(-30, 30, 60)[:, None, None]
    reds, blues = (np.uint8(ramp * tint) for tint in ([1, 0.2, 0.2], [0.2, 0.2, 1]))
    greens, yellows = reds[..., [1, 0, 2]], blues[..., [2, 2, 0]]
    everywhere = np.full((60, 60), 255, np.uint8)
    worker.learn(picture(to_depth(reds, np.float32), everywhere), picture(greens)).result()
    assert worker.add(LEARNED, "Swap").result().teachable
    worker.learn(picture(blues), picture(yellows), add_to="swap").result()
    assert worker.add(LEARNED, replace=True).result().name == "Swap"

    first, second, _ = recolored(worker, recipe_look("swap"), reds, blues)
    assert distance(first, greens).mean() < 2 and distance(second, yellows).mean() < 2
    pairs = home / "data" / "pairs"
    assert [len(list(pair.iterdir())) for pair in sorted(pairs.glob("*/pair-*"))] == [3, 2]

    engine.load(warm).save(home / "data" / "recipes" / "swap.huememo")
    assert not worker.pairs("swap", (9, 6)).result().pictures
    worker.add(warm, "Swap", replace=True).result()
    assert not list(pairs.iterdir())


def test_saving_refuses_a_name_that_could_be_a_pictures(worker, warm, home):
    (home / "painting.png").write_bytes(b"precious")
    assert ".cube" in str(refusal(worker.save(warm, str(home / "painting.png"))))
    assert (home / "painting.png").read_bytes() == b"precious"
    worker.save(warm, str(home / "Warm.CUBE")).result()
    assert distance(engine.load(home / "Warm.CUBE").apply(PHOTO), warmed(PHOTO)).mean() < 1
    worker.save_palette(str(home / "two.hex"), ["#102030", "#ffffff"], "Two").result()
    assert (home / "two.hex").read_text().split() == ["102030", "ffffff"]


def test_bad_input_gets_a_message_and_the_worker_goes_on(worker, home):
    (home / "damaged.huememo").write_bytes(b"PK no zip")
    assert "damaged.huememo" in str(refusal(worker.open(str(home / "damaged.huememo"))))
    assert not worker.learn(picture(PHOTO), picture(PHOTO)).result().fine
    assert refusal(worker.learn(picture(PHOTO), picture(PHOTO), k=-1)).kind == "input"
    assert "Nothing has been learned" in str(refusal(worker.add(LEARNED, "None")))
    assert refusal(worker.hold(picture(PHOTO)._replace(width=5), (9, 9))).kind == "input"
    assert refusal(worker.preview(reduce_look(999))).kind == "input"
    assert worker.version().result() == engine.__version__


def test_a_batch_reports_failures_and_can_be_stopped(worker, negative, tmp_path):
    shoot, out = tmp_path / "shoot", tmp_path / "out"
    shoot.mkdir()
    Image.fromarray(PHOTO).save(shoot / "0.png")
    (shoot / "broken.png").write_bytes(b"\x89PNG")
    report = worker.batch(negative, 1, str(shoot), str(out)).result()
    assert not report.fine and "broken.png" in report.lines[-1]
    assert (np.array(Image.open(out / "0.png")) == 255 - PHOTO).all()

    for number in range(1, 2000):
        os.link(shoot / "0.png", shoot / f"{number}.png")
    job = worker.batch(negative, 1, str(shoot), str(out))
    task = job.steps()
    while next(task)[1] < 0.005:
        pass
    task.close()
    assert refusal(job).kind == "cancelled"
    assert 1 < len(list(out.glob("*.png"))) < 2000 and not list(out.glob(".huememo-partial*"))


def test_warming_up_learns_the_starters_and_reaches_its_end(monkeypatch):
    starter = library.find("silver")
    monkeypatch.setattr(library, "entries", lambda: [starter])
    shares = []
    Session().do_warm_up(Request([], lambda stage, done: shares.append(done)))
    assert shares == sorted(shares) and shares[-1] == 1
    monkeypatch.setattr("engine.recipe.building.train", None)
    assert engine.load(starter.path).steps


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS lists no process's libraries")
def test_a_first_preview_loads_no_numba(warm):
    """It would take half of the second that a first preview may take."""
    for _ in range(2):  # The first may have to compile.
        with Engine("krita", python=sys.executable) as fresh:
            fresh.library()
            fresh.hold(picture(with_alpha(PHOTO), order="BGRA"), (99, 99))
            fresh.preview(recipe_look(warm)).result()
            loaded = [
                part.path for part in psutil.Process(fresh.connection.process.pid).memory_maps()
            ]
    assert not [path for path in loaded if "numba" in path]


def test_the_last_pair_stays_though_a_mended_recipe_has_another_step():
    pair = Pair(PHOTO, warmed(PHOTO))
    learned = engine.learn(pairs=[pair])
    spare = SpareStep(len(learned.steps), np.zeros((2, 2, 2), np.uint8))
    mended = engine.Filter((*learned.steps, spare), records=learned.records)
    with pytest.raises(engine.HuememoError, match="No pair is left"):
        teach(Taught(mended, 0, [], [pair]), [], [0], {}, silent)


def test_clicks_after_a_table_follow_its_color_space(worker, tmp_path):
    (table := tmp_path / "half.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n0.5 0.5 0.5\n")
    grays = np.full((8, 8, 3), 200, np.uint8)
    for space in ("linear", "srgb"):
        look = recipe_look(str(table)) | {"space": space, "clicks": {"marks": [], "range": 0.5}}
        result, _ = recolored(worker, look, grays)
        assert distance(result, engine.load(table, space=space).apply(grays)).max() <= 1
