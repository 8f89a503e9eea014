"""Apply Recipe and Reduce Colors as scripts call them, in the real GIMP."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter

import engine
from engine.color.pixels import to_depth
from engine.color.profiles import linear_srgb_profile
from tests.hosts.samples import (
    ADOBE_RGB,
    colors_in,
    distance,
    photo,
    warmed,
    with_alpha,
    write_double_exposure,
)
from tests.hosts.warm_engine import recorded

pytestmark = pytest.mark.hosts

PHOTO = photo()
LAYER = "image.get_layers()[0]"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "warm.huememo"
    engine.learn(PHOTO, warmed(PHOTO)).save(path)
    return path


@pytest.mark.parametrize(
    ("dtype", "profile", "encoding"),
    [
        (np.uint8, None, "R'G'B'A u8"),
        (np.uint8, ADOBE_RGB, "R'G'B'A u8"),
        (np.uint16, ADOBE_RGB, "R'G'B'A u16"),
        (np.uint16, linear_srgb_profile(), "RGBA u16"),
        (np.float32, linear_srgb_profile(), "RGBA float"),
        (np.float32, ADOBE_RGB, "R'G'B'A float"),
    ],
    ids=["8", "8 Adobe", "16 Adobe", "16 linear", "float linear", "float Adobe"],
)
def test_result_equals_engine_run(gimp, warm, tmp_path, command, dtype, profile, encoding):
    pixels = to_depth(with_alpha(PHOTO), dtype)
    pixels[:4, :, :3] = to_depth(np.uint8([0, 255, 0]), dtype)  # Far outside sRGB, in Adobe RGB.
    if dtype == np.float32:
        pixels[4:8, :, :3] *= 3
    path = tmp_path / "picture.tif"
    tifffile.imwrite(path, pixels, photometric="rgb", extrasamples=[2], iccprofile=profile)
    assert command("run", warm, path, "--strength", 0.8).returncode == 0
    expected = to_depth(tifffile.imread(tmp_path / "out" / path.name), np.float32)

    script = "image = load(path); call('apply-recipe', image, recipe=recipe, strength=0.8)"
    assert gimp(script, path=path, recipe=warm)[0] == "success"

    result = to_depth(gimp.pixels(LAYER, encoding), np.float32)
    assert distance(result, expected).max() <= 1.01 / 255
    assert distance(result, to_depth(pixels, np.float32)).mean() > 0.01


@pytest.mark.parametrize("precision", ["HALF_LINEAR", "U32_NON_LINEAR", "U16_PERCEPTUAL"])
def test_precisions_that_files_rarely_have(gimp, warm, png, precision):
    script = """
        image = load(path)
        image.convert_precision(getattr(Gimp.Precision, precision))
        call("apply-recipe", image, recipe=recipe)
    """
    assert gimp(script, path=png(PHOTO), recipe=warm, precision=precision)[0] == "success"
    assert distance(gimp.pixels(LAYER, "R'G'B' u8"), engine.load(warm).apply(PHOTO)).max() <= 1


def test_feathered_selection_on_a_layer_that_overhangs_the_canvas(gimp, png, negative):
    dark = np.full((80, 100, 3), 40, np.uint8)
    script = """
        image = load(path)
        add_layer(image, path, "top", at=(-30, 20))
        select(image, 20, 30, 30, 30, feather=12)
        call("apply-recipe", image, image.get_layers()[:1], recipe=recipe)
    """
    assert gimp(script, path=png(dark), recipe=negative)[0] == "success"
    selected = np.zeros((80, 100))
    selected[:60, 30:] = gimp.pixels("image.get_selection()", "Y u8")[20:, :70, 0] / 255
    result = gimp.pixels(LAYER)[..., 0]
    assert (result[selected == 0] == 40).all() and (result[selected == 1] == 215).all()
    edge = result[(selected > 0.1) & (selected < 0.9)]
    assert edge.size > 100 and edge.min() > 40 and edge.max() < 215
    assert (gimp.pixels("image.get_layers()[1]", "R'G'B' u8") == dark).all()


def test_groups_locks_masks_filters_and_off_canvas_pixels(gimp, png, negative):
    soft = with_alpha(PHOTO)
    script = """
        image = load(path)
        group = add_group(image, "group")
        inner = add_layer(image, path, "inner", at=(-50, 90), parent=group)
        locked = add_layer(image, path, "locked", parent=group)
        locked.set_lock_content(True)
        top = add_layer(image, path, "top")
        top.set_lock_alpha(True)
        top.add_mask(top.create_mask(Gimp.AddMaskType.BLACK))
        add_filter(top, "gegl:invert-gamma")
        call("apply-recipe", image, [top, group, inner], recipe=recipe)
    """
    assert gimp(script, path=png(soft), recipe=negative)[0] == "success"
    expected = np.dstack([255 - PHOTO, soft[..., 3]])
    assert (gimp.pixels("inner") == expected).all()
    assert (gimp.pixels("top") == expected).all()
    assert (gimp.pixels("locked") == soft).all()
    assert (gimp.pixels("image.get_layers()[-1]") == soft).all()
    assert gimp("bool(top.get_mask()), len(top.get_filters())") == [True, 1]


def test_a_window_leaves_no_seam_between_strips(gimp, png, tmp_path):
    from scipy.ndimage import uniform_filter

    look = engine.learn(PHOTO, uniform_filter(PHOTO, (3, 3, 1)), window=3)
    look.save(tmp_path / "soft.huememo")
    wide = np.tile(PHOTO, (2, 70, 1))  # Three strips.
    script = "image = load(path); call('apply-recipe', image, recipe=recipe)"
    assert gimp(script, path=png(wide), recipe=tmp_path / "soft.huememo")[0] == "success"
    assert distance(gimp.pixels(LAYER, "R'G'B' u8"), look.apply(wide)).max() <= 1


@pytest.mark.parametrize("chosen", ["layer", "group"])
def test_a_window_sees_the_pixels_around_the_selection(gimp, png, tmp_path, chosen):
    look = write_double_exposure(recipe := tmp_path / "double.huememo")
    script = f"""
        image = load(path)
        group = add_group(image, "group")
        layer = add_layer(image, path, "layer", parent=group)
        add_layer(image, white, "shade", parent=group).set_mode(Gimp.LayerMode.MULTIPLY)
        select(image, 10, 60, 70, 50)
        call("apply-recipe", image, [{chosen}], recipe=recipe)
    """
    white = png(np.full_like(PHOTO, 255), "white")
    assert gimp(script, path=png(PHOTO), white=white, recipe=recipe)[0] == "success"
    expected = PHOTO.copy()
    expected[60:110, 10:80] = look.apply(PHOTO)[60:110, 10:80]
    assert distance(gimp.pixels(chosen, "R'G'B' u8"), expected).max() <= 1


@pytest.mark.parametrize(
    ("preparation", "advice"),
    [
        ("image.convert_grayscale()", "Image > Mode > RGB"),
        ("layer.set_lock_content(True)", "are locked"),
        (
            "group = add_group(image, 'g'); image.reorder_item(layer, group, 0); "
            "group.set_lock_content(True)",
            "are locked",
        ),
        ("layer.set_offsets(100, 100); select(image, 0, 0, 20, 20)", "misses the layer"),
        ("layer.add_mask(layer.create_mask(0)); layer = layer.get_mask()", "layer mask"),
        ("recipe = 'postre'", "Did you mean 'poster'"),
        ("recipe = ''", "Name a recipe"),
    ],
)
def test_refusals_say_what_to_do(gimp, png, negative, preparation, advice):
    gimp("image = load(path); layer = image.get_layers()[0]", path=png(PHOTO), recipe=negative)
    gimp(f"{preparation}; image.clean_all()")
    status, message = gimp("call('apply-recipe', image, [layer], recipe=recipe)")
    assert status == "execution-error" and advice in message
    assert not gimp("image.is_dirty()")


@pytest.fixture
def indexed(gimp, tmp_path):
    picture = Image.fromarray(PHOTO).quantize(40)
    picture.save(tmp_path / "indexed.png")
    gimp("image = load(path)", path=tmp_path / "indexed.png")
    return np.array(picture.convert("RGB"))


def test_an_indexed_image_has_its_colormap_recolored(gimp, indexed, warm):
    palettes = gimp("len(Gimp.palettes_get_list(''))")
    assert gimp("call('apply-recipe', image, recipe=recipe)", recipe=warm)[0] == "success"
    assert (gimp.pixels(LAYER, "R'G'B' u8") == engine.load(warm).apply(indexed)).all()
    assert gimp("image.get_base_type().value_nick") == "indexed"
    assert gimp("image.get_palette().get_color_count()") == 40
    assert gimp("len(Gimp.palettes_get_list(''))") == palettes

    gimp("select(image, 0, 0, 9, 9)")
    assert "Select > None" in gimp("call('apply-recipe', image, recipe=recipe)")[1]


@pytest.mark.parametrize("effect", ["vignette", "softening"])
def test_a_colormap_refuses_what_varies_by_place(gimp, indexed, tmp_path, effect):
    if effect == "vignette":
        across = np.linspace(-1, 1, len(PHOTO)) ** 2
        after = np.uint8(PHOTO * (1 - 0.3 * (across[:, None] + across))[..., None])
    else:
        after = np.array(Image.fromarray(PHOTO).filter(ImageFilter.GaussianBlur(1)))
    engine.learn(PHOTO, after).save(recipe := tmp_path / "local.huememo")
    status, message = gimp("call('apply-recipe', image, recipe=recipe)", recipe=recipe)
    assert status == "execution-error" and "Image > Mode > RGB" in message
    assert (gimp.pixels(LAYER, "R'G'B' u8") == indexed).all()


def test_a_match_of_an_indexed_image_looks_at_the_picture(gimp, indexed, tmp_path, no_model):
    look = engine.match(warmed(PHOTO))
    look.save(recipe := tmp_path / "match.huememo")
    assert gimp("call('apply-recipe', image, recipe=recipe)", recipe=recipe)[0] == "success"
    expected = look.apply(indexed)
    assert distance(expected, indexed).mean() > 2
    assert distance(gimp.pixels(LAYER, "R'G'B' u8"), expected).max() <= 1


def test_reducing_an_indexed_image_merges_entries(gimp, indexed):
    status, palette = gimp("call('reduce-colors', image, k=5, dither='ordered')")
    result = gimp.pixels(LAYER, "R'G'B' u8")
    assert status == "success" and len(palette) == len(colors_in(result)) == 5
    assert distance(result, indexed).mean() < 20


def test_reduce_colors_equals_engine_quantize_and_saves_the_palette(gimp, png, command, tmp_path):
    path = png(with_alpha(PHOTO))
    command("quantize", path, "--k", 12, "--method", "som", "--dither", "floyd-steinberg")
    expected = imagecodecs.imread(tmp_path / "out" / path.name)
    script = """
        image = load(path)
        call("reduce-colors", image, k=12, method="som", dither="floyd-steinberg",
             palette_name="<b>Mine & ours")
    """
    status, palette = gimp(script, path=path)
    result = gimp.pixels(LAYER)
    assert status == "success" and (result[..., 3] == expected[..., 3]).all()
    assert (result == expected)[expected[..., 3] > 0].all()
    saved = gimp("""
        colors = Gimp.Palette.get_by_name("<b>Mine & ours").get_colors()
        [list(color.get_bytes(Babl.format("R'G'B' u8")).get_data()) for color in colors]
    """)
    assert {tuple(color) for color in saved} == colors_in(result[result[..., 3] > 0][:, :3])
    assert len(palette) == 12


def test_layers_share_one_palette_chosen_inside_the_selection(gimp, png):
    script = """
        image = load(path)
        top = add_layer(image, other, "top")
        image.select_ellipse(Gimp.ChannelOps.REPLACE, 0, 0, 171, 171)
        Gimp.Selection.sharpen(image)
        call("reduce-colors", image, image.get_layers(), k=6)
    """
    cornered = PHOTO.copy()
    cornered[:20, :20] = cornered[-20:, -20:] = (0, 255, 0)
    assert gimp(script, path=png(cornered), other=png(warmed(PHOTO), "other"))[0] == "success"
    inside = gimp.pixels("image.get_selection()", "Y u8")[..., 0] > 0
    top, bottom = (gimp.pixels(f"image.get_layers()[{at}]", "R'G'B' u8") for at in (0, 1))
    assert len(colors_in(top[inside]) | colors_in(bottom[inside])) == 6
    assert (bottom[~inside] == cornered[~inside]).all()


def test_a_missing_engine_says_how_to_install_it(gimp, png, negative):
    with recorded(gimp.desktop, "/nowhere/python"):
        gimp("image = load(path); image.clean_all()", path=png(PHOTO), recipe=negative)
        for mode in ("NONINTERACTIVE", "INTERACTIVE"):
            status, message = gimp(
                "call('apply-recipe', image, mode=mode, recipe=recipe)", mode=mode
            )
            assert status == "execution-error" and "engine install gimp" in message
    assert not gimp("image.is_dirty()")


@pytest.mark.parametrize("selection", ["pass", "select(image, 0, 0, 90, 171)"])
def test_a_group_with_a_multiply_layer_is_recolored_as_it_shows(gimp, png, negative, selection):
    script = f"""
        image = load(path)
        group = add_group(image, "colors")
        flats = add_layer(image, path, "flats", parent=group)
        add_layer(image, shade, "shade", parent=group).set_mode(Gimp.LayerMode.MULTIPLY)
        {selection}
    """
    gimp(script, path=png(with_alpha(PHOTO)), shade=png(np.full_like(PHOTO, 180), "shade"))
    before = gimp.pixels("group")
    assert gimp("call('apply-recipe', image, [group], recipe=r)", r=negative)[0] == "success"
    expected, changed = before.copy(), slice(None if selection == "pass" else 90)
    expected[:, changed, :3] = 255 - before[:, changed, :3]
    assert distance(gimp.pixels("group"), expected)[before[..., 3] > 0].max() <= 1
    assert (gimp.pixels("flats") == with_alpha(PHOTO)).all()


def test_text_stays_editable_in_a_hidden_copy(gimp, png, negative):
    script = """
        image = load(path)
        text = Gimp.TextLayer.new(image, "Hi", Gimp.context_get_font(), 40, Gimp.Unit.pixel())
        image.insert_layer(text, None, 0)
        call("apply-recipe", image, [text], recipe=recipe)
    """
    assert gimp(script, path=png(PHOTO), recipe=negative)[0] == "success"
    kept = "kept = image.get_layers()[1]; kept.is_text_layer(), kept.get_visible(), kept.get_text()"
    assert gimp(kept) == [True, False, "Hi"]
