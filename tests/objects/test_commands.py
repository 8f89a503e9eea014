"""Masks, the summary, the report and export, through the functions that the commands call."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

import engine
from engine.batch.options import Options
from engine.batch.run import run_batch
from engine.batch.words import summary_lines
from engine.pipeline.export import export_table
from engine.report.show import show
from tests.objects.scenes import missed, scene, tinted
from tests.pictures import opened, save


@pytest.fixture(scope="module")
def first_run(look, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    save(folder / "in" / "day" / "cup.png", scene(data.chelsea(), (20, 20, 0.7))[0])
    save(folder / "in" / "blank.png", np.full((40, 60, 3), 200, np.uint8))
    options = Options(folder / "out", save_masks=folder / "masks")
    return folder, run_batch(look, [folder / "in"], options)


def mask_at(path):
    with Image.open(path) as picture:
        return np.array(picture.convert("L"))


def test_the_mask_says_where_the_edit_went_and_the_summary_where_it_did_not(first_run):
    folder, summary = first_run
    changed = opened(folder / "out/day/cup.png") != opened(folder / "in/day/cup.png")
    mask = mask_at(folder / "masks/day/cup.png")
    assert not changed[mask == 0].any() and changed[mask == 255].any(axis=1).mean() > 0.99
    assert not mask_at(folder / "masks/blank.png").any()
    line, count = (line for line in summary_lines(summary) if "object " in line)
    assert count == "The object was found in 1 picture."
    assert "blank.png: the object was not found" in line


def test_a_touched_up_mask_is_followed_and_never_replaced(look, first_run):
    folder, _ = first_run
    mask = mask_at(folder / "masks/day/cup.png")
    mask[:, :100], mask[220:, 280:] = 0, 255
    save(folder / "masks/day/cup.png", mask)
    save(folder / "masks/blank.png", np.full((40, 60), 255, np.uint8))
    run_batch(look, [folder / "in"], Options(folder / "again", masks=folder / "masks"))
    before, first, again = (
        opened(folder / part / "day/cup.png") for part in ("in", "out", "again")
    )
    assert (again[:, :100] == before[:, :100]).all()
    assert (again[:220, 100:] == first[:220, 100:]).all()
    assert missed(again, before, tinted(before, 1), np.s_[220:, 280:]) < 0.2
    assert (opened(folder / "again/blank.png") != 200).any(axis=2).all()
    assert (look.apply(before, mask=mask) == again).all()  # Known by its outline alone.

    options = Options(folder / "third", save_masks=folder / "masks")
    summary = run_batch(look, [folder / "in" / "blank.png"], options)
    assert mask_at(folder / "masks/blank.png").all() and "painted on" in summary.notes[0]


def test_any_other_mask_only_limits_the_edit(look, first_run):
    before, first = (opened(first_run[0] / part / "day/cup.png") for part in ("in", "out"))
    right = np.tile(np.arange(360) >= 100, (280, 1))
    assert (look.apply(before, mask=right) == np.where(right[..., None], first, before)).all()


def test_a_filter_without_objects_saves_the_pixels_that_it_changes(tmp_path):
    picture = np.full((20, 30, 3), (200, 50, 50), np.uint8)
    picture[:, 10:] = (50, 160, 60)
    save(tmp_path / "in" / "a.png", picture)
    look = engine.learn(colors={"#c83232": "#3250c8"})
    run_batch(look, [tmp_path / "in"], Options(tmp_path / "out"))
    run_batch(look, [tmp_path / "in"], Options(tmp_path / "out", save_masks=tmp_path / "masks"))
    assert (mask_at(tmp_path / "masks" / "a.png") == 255 * (np.arange(30) < 10)).all()
    with pytest.raises(engine.HuememoError, match="uses that folder"):
        run_batch(look, [tmp_path / "in"], Options(tmp_path / "out", save_masks=tmp_path / "in"))


def test_each_variant_has_a_mask_of_its_own_to_touch_up(tmp_path):
    picture = np.full((20, 30, 3), (200, 50, 50), np.uint8)
    picture[:, 10:] = (50, 160, 60)
    save(tmp_path / "in" / "a.png", picture)
    (tmp_path / "r.yaml").write_text(
        "variants:\n  coat: [learn: {colors: {'#c83232': '#3250c8'}}]\n"
        "  lawn: [learn: {colors: {'#32a03c': '#c8c832'}}]"
    )
    look, inputs, masks = engine.load(tmp_path / "r.yaml"), [tmp_path / "in"], tmp_path / "masks"
    run_batch(look, inputs, Options(tmp_path / "out", save_masks=masks))
    (masks / "a-lawn.png").unlink()
    assert run_batch(look, inputs, Options(tmp_path / "out", save_masks=masks)).skipped == 1
    assert (mask_at(masks / "a-coat.png") == 255 * (np.arange(30) < 10)).all()
    assert (mask_at(masks / "a-lawn.png") == 255 * (np.arange(30) >= 10)).all()

    def changed(name):
        assert not run_batch(look, inputs, Options(tmp_path / "again", masks=masks)).failures
        return (opened(tmp_path / "again" / name) != picture).any(axis=2).sum()

    assert (changed("a-coat.png"), changed("a-lawn.png")) == (200, 400)
    save(masks / "a-lawn.png", np.zeros((20, 30), np.uint8))
    assert (changed("a-coat.png"), changed("a-lawn.png")) == (200, 0)
    # That mask now belongs to the input of its name.
    save(tmp_path / "in" / "a-lawn.png", picture)
    save(masks / "a.png", np.full((20, 30), 255, np.uint8))
    assert (changed("a-lawn.png"), changed("a-lawn-lawn.png")) == (400, 0)


def test_the_report_outlines_what_was_found(look, first_run, tmp_path):
    paths = [first_run[0] / "in" / name for name in ("day/cup.png", "blank.png")]
    lines, _ = show(look, paths, tmp_path / "report.png")
    assert f"{paths[0]}: found." in lines and f"{paths[1]}: not found." in lines
    assert (opened(tmp_path / "report.png") == (255, 255, 0)).all(axis=2).sum() > 500


def test_a_hot_folder_does_not_start_without_the_model(look, command, tmp_path, monkeypatch):
    look.save(tmp_path / "cup.huememo")
    (tmp_path / "in").mkdir()
    monkeypatch.setenv("HUEMEMO_MODEL", str(tmp_path))
    result = command("watch", "cup.huememo", "in", "-o", "out", timeout=60)
    assert result.returncode == 2 and "HUEMEMO_MODEL" in result.stderr


def test_export_explains_why_there_is_no_table(look, tmp_path):
    with pytest.raises(engine.HuememoError, match=r"same color.*--target colors"):
        export_table(look.steps, tmp_path / "cup.cube")
