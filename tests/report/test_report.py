import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import engine
from engine.report.words import describe, percent
from tests.learning.pairs import compressed, error, photo
from tests.pictures import opened, painting, save, warm
from tests.spatial.edits import vignette

REDS = painting() // np.uint8([1, 4, 4])
BLUES = REDS[..., ::-1]


@pytest.fixture
def recipe(tmp_path):
    save(tmp_path / "before.png", REDS)
    save(tmp_path / "after.png", warm(REDS))
    text = "name: Été 夕\nsteps:\n- learn: {pairs: [{before: before.png, after: after.png}]}"
    (tmp_path / "look.yaml").write_bytes(text.encode())
    return "look.yaml"


def striped_pixels(path):
    return (opened(path) == (255, 0, 200)).all(axis=-1).sum()


def test_show_marks_new_colors_and_names_the_picture_to_teach_next(recipe, command, tmp_path):
    save(tmp_path / "shoot/same.png", REDS[::-1])
    known = command("show", recipe, "shoot", "-o", "known.png")
    assert "nothing more to teach" in known.stdout
    save(tmp_path / "shoot/all-blue.png", BLUES)
    save(tmp_path / "shoot/some-blue.png", np.hstack([REDS, BLUES[:, :6]]))
    result = command("show", recipe, "shoot", "-o", "new.png")
    assert "all-blue.png" in result.stdout.partition("Best worth teaching next:")[2]
    assert striped_pixels(tmp_path / "new.png") > striped_pixels(tmp_path / "known.png") + 10_000


def test_an_unreadable_picture_is_named_and_the_report_is_still_drawn(recipe, command, tmp_path):
    (tmp_path / "bad.png").write_text("no picture")
    result = command("show", recipe, "bad.png", "before.png")
    assert result.returncode == 1
    assert "bad.png" in result.stdout
    assert opened(tmp_path / "report.png").shape[1] == 1600


def test_a_report_replaces_only_an_earlier_report(command, tmp_path):
    save(tmp_path / "report.png", REDS)
    for _ in range(2):
        assert "report-2.png" in command("show", "poster").stdout
    assert command("show", "poster", "-o", "report.png").returncode == 2
    np.testing.assert_array_equal(opened(tmp_path / "report.png"), REDS)


def test_the_words_give_the_share_of_colors_that_change():
    everything = describe(engine.learn(painting(), 255 - painting()))
    assert any("100% of all" in line or "over 99% of all" in line for line in everything)
    assert (percent(0), percent(0.001), percent(0.5)) == ("0%", "under 1%", "50%")


def test_a_local_effect_alone_is_not_said_to_change_no_color():
    lines = describe(engine.learn(photo(), vignette(photo())))
    assert "It has no visible change of color besides its local effects." in lines
    assert not any("of all colors" in line for line in lines)


def levels(values):
    return np.rint(255 * values.clip(0, 1)).astype(np.uint8)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda p: p ** (0.85, 1, 1.2), "warmer"),
        (lambda p: p - 0.08 * np.sin(2 * np.pi * p), "more contrast"),
        (lambda p: p + 0.25 * (1 - p) ** 5, "shadows lifted"),
        (lambda p: p[..., [1, 1, 1]], "black and white"),
        (lambda p: 0.6 * p + 0.4 * p.mean(axis=2, keepdims=True), "less saturated"),
        (lambda p: np.where(p[..., :1] > p[..., 1:2] + 0.25, p[..., ::-1], p), "reds turned blue"),
    ],
)
def test_the_words_lead_with_how_much_was_learned_and_what_it_is(edit, words):
    headline, parts, *_ = describe(engine.learn(photo(), levels(edit(photo() / 255))))
    assert "all of the edit" in headline
    assert parts.startswith("It consists of")
    assert words in parts


def test_the_error_hides_nothing_that_was_ignored():
    after = warm(photo())
    after[20:120, 200:300] = (20, 200, 90)
    look = engine.learn(photo(), after)
    real = error(look.apply(photo()), after).mean()
    assert look.findings[0].held_out_error == pytest.approx(real, rel=0.1)
    assert "all of the edit" not in describe(look)[0]


def test_compression_counts_in_the_error_but_not_as_missed():
    truth = levels((photo() / 255) ** 0.9)
    look = engine.learn(photo(), after := compressed(truth, quality=75))
    real = error(look.apply(photo()), after).mean()
    assert look.findings[0].held_out_error == pytest.approx(real, rel=0.1)
    assert real > 0.5 * look.findings[0].edit_size
    assert "part of the edit" not in describe(look)[0]
    assert any("not counted as missed" in line for line in describe(look))


def test_strong_clarity_is_neither_local_work_nor_a_conflict():
    before = photo() / 255
    after = levels(before + 0.8 * (before - gaussian_filter(before, (9, 9, 0))))
    assert engine.learn(photo(), after).findings[0].notes == ()


def test_pairs_are_named_by_file_but_not_in_the_saved_filter(command, tmp_path):
    for name, pixels in {
        "a": REDS,
        "a2": warm(REDS),
        "b": BLUES,
        "secret": warm(BLUES)[::-1],
    }.items():
        save(tmp_path / f"{name}.png", pixels)
    result = command("learn", "a.png", "a2.png", "b.png", "secret.png", "-o", "x.huememo")
    assert "secret.png: The after picture was mirrored" in result.stdout
    assert engine.load(tmp_path / "x.huememo").findings[0].notes[0].startswith("Pair 2: ")
