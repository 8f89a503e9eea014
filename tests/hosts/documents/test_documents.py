"""Documents that Krita and GIMP made, recolored by `engine run`, and opened in both again."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.color.icc import in_profile
from engine.color.pixels import to_depth
from engine.images.layers.composite import composite
from engine.images.layers.flat import distance
from engine.images.picture import with_alpha
from engine.images.reading import read_document, read_rgb
from tests.hosts.documents.programs import make_documents, open_documents
from tests.hosts.samples import write_negative
from tests.layers.art import BLUE, RED, gap, negative, turned, write_turn

pytestmark = pytest.mark.hosts

HOSTS_OF = {
    ".kra": ["krita"],
    ".xcf": ["gimp"],
    ".ora": ["krita", "gimp"],
    ".psd": ["krita", "gimp"],
}
MADE = {
    "krita": "krita.kra krita.ora krita.psd plain.kra cutout.kra cutout.ora deep.kra deep.psd "
    "linear.kra cmyk.kra cmyk.psd live.kra",
    "gimp": "gimp.xcf gimp.psd cutout.xcf deep.xcf linear.xcf indexed.xcf live.xcf filtered.xcf",
}
NAMES = " ".join(MADE.values()).split()
SAMPLES = ["fish_6_frames.kra", "bell_groups_vectors.kra", "swim.xcf", "clipping.psd", "16bit.psd"]
IN_PLACE = (
    "plain.kra",
    "indexed.xcf",
    "fish_6_frames.kra",
    "swim.xcf",
    "clipping.psd",
    "16bit.psd",
)
CASES = [(name, host) for name in NAMES + SAMPLES for host in HOSTS_OF[Path(name).suffix]]
CASES.remove(("clipping.psd", "krita"))  # It shows even the original as a white sheet.
SOUND = [case for case in CASES if case[0] in NAMES and "cmyk" not in case[0]]


@pytest.fixture(scope="module")
def programs(running_krita, running_gimp):
    return {"krita": running_krita, "gimp": running_gimp}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, programs):
    """The documents in in/, and the results of each run beside that."""
    folder = tmp_path_factory.mktemp("documents")
    (inputs := folder / "in").mkdir()
    for host, names in MADE.items():
        make_documents(programs[host], folder / host)
        for name in names.split():
            shutil.copy(folder / host / name, inputs)
    samples = Path(__file__).parents[4] / "shared" / "data" / "layered"
    for name in SAMPLES if samples.is_dir() else ():
        shutil.copyfile(samples / name, inputs / name)
    turn, invert = write_turn(folder / "turn.cube"), write_negative(folder / "negative.cube")
    own = [inputs / name for name in NAMES]
    for name, *arguments in (
        ("flats", turn, *own, "--layers", "colors/FLATS"),
        ("every", turn, inputs, "--layers", "*"),
    ):
        run = [sys.executable, "-m", "engine", "run", *arguments, "-o", folder / name]
        subprocess.run(run, check=True)
    desktop = programs["gimp"].desktop  # filtered.xcf takes GIMP to draw.
    desktop.engine("run", invert, inputs, "--space", "srgb", "-o", folder / "whole")
    return folder


@pytest.fixture(scope="module")
def seen(folder, programs):
    """What a host shows of a file, as `seen(host, run, name)`."""
    opened = {}
    for host in MADE:
        runs = ("in", "flats", "every", "whole")
        paths = [folder / run / name for run in runs for name, its in CASES if its == host]
        paths += (folder / host).glob("mode-*.xcf")
        opened[host] = open_documents(
            programs[host], folder / host, list(filter(Path.exists, paths))
        )

    def look_up(host, run, name):
        if name in SAMPLES and not (folder / "in" / name).exists():
            pytest.skip("the sample data is not at ../shared/data")
        return opened[host][folder / run / name]

    return look_up


def shown(path):
    pixels, profile = read_rgb(path)
    return in_profile(with_alpha(pixels), profile, None)


@pytest.mark.parametrize(("name", "host"), CASES)
def test_the_layer_tree_and_the_guides_survive(seen, name, host):
    before = seen(host, "in", name)
    assert before.layers
    for run in ("every", "flats")[: 1 + (name in NAMES)]:
        assert seen(host, run, name)[:2] == before[:2]


@pytest.mark.parametrize(("name", "host"), SOUND)
def test_only_the_chosen_layer_changes(seen, name, host):
    before, after = (seen(host, run, name).pixels for run in ("in", "flats"))
    coat, hat, red_ink = (90, 28), (30, 55), (102, 50)
    assert gap(after, before) > 100
    for place, color in ((coat, RED), (hat, BLUE)):
        assert np.abs(after[place][:3] - np.roll(color, 1)).max() <= 2
    assert "filtered" in name or (after[red_ink] == before[red_ink]).all()
    assert (after[146:] == before[146:]).all()


@pytest.mark.parametrize(("name", "host"), [case for case in CASES if "cmyk" not in case[0]])
def test_every_layer_changes_and_vectors_fills_and_text_stay_live(seen, name, host):
    before, after = (seen(host, run, name).pixels for run in ("in", "every"))
    # The bell's outlines are layer styles, which keep their color.
    assert gap(after, turned(before)) <= (25 if "bell" in name else 2)
    for place in {"live.kra": [(10, 10), (12, 150)], "live.xcf": [(12, 6)]}.get(name, ()):
        assert tuple(before[place][:3]) == RED


def test_every_frame_of_an_animation_changes(seen, folder):
    name = "fish_6_frames.kra"
    seen("krita", "in", name)
    for time in range(6):
        before, every, whole = (
            np.array(Image.open(folder / run / f"{name}.krita-{time}.png").convert("RGBA"))
            for run in ("in", "every", "whole")
        )
        assert gap(every, turned(before)) <= 2
        assert gap(whole, negative(before)) <= 3


@pytest.mark.parametrize(("name", "host"), CASES)
def test_without_a_choice_the_document_looks_as_the_flat_result(seen, folder, name, host):
    before, after = seen(host, "in", name), seen(host, "whole", name)
    stored = read_document(folder / "in" / name).merged()
    flat = shown(folder / "whole" / name) if stored else negative(before.pixels)
    if stored and "cmyk" not in name:
        assert distance(flat, negative(stored_pixels(stored))).max() * 255 <= 2
    gaps = distance(after.pixels, flat) * 255
    if "cmyk" in name:  # Inks can't print every color.
        assert np.median(gaps) <= 25
    elif host == "krita" and name in SAMPLES:  # It draws old layer styles its own way.
        assert np.median(gaps[after.pixels[..., 3] > 0]) <= 1
        assert (after.pixels[..., 3] == before.pixels[..., 3]).all()
    else:
        assert np.quantile(gaps, 0.99) <= 3
    old = after.layers[: len(before.layers)]
    if name == "cutout.ora":
        assert not any(layer["visible"] for layer in old)
    else:
        assert old == before.layers
    added = [layer["name"] for layer in after.layers[len(old) :]]
    assert added == ([] if name in IN_PLACE else ["negative"])


def stored_pixels(picture):
    frame = picture.frames[0]
    return to_depth(in_profile(with_alpha(frame.samples), frame.profile, None), np.uint8)


@pytest.mark.parametrize("name", [name for name in MADE["krita"].split() if "cmyk" not in name])
def test_the_stored_preview_is_what_krita_draws(seen, folder, name):
    for run in ("flats", "every"):
        stored = stored_pixels(read_document(folder / run / name).merged())
        gaps = distance(stored, seen("krita", run, name).pixels) * 255
        # An estimate misses the edges of vectors and, lower down, red text on the red coat.
        assert (np.quantile(gaps[:110], 0.995) if name == "live.kra" else gaps.max()) <= 2.5


def test_the_compositor_blends_as_both_hosts_do(seen, folder):
    paths = [*folder.glob("krita/mode-*.kra"), *folder.glob("gimp/mode-*.xcf")]
    assert len(paths) > 40
    for path in paths:
        document = read_document(path)
        wanted = shown(path) if path.suffix == ".kra" else seen("gimp", "gimp", path.name).pixels
        assert distance(composite(document), wanted).max() * 255 <= 3.5, path.name
