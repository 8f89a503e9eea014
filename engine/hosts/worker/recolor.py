"""A pipeline on a host's pictures, inside their selections."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.errors import HuememoError
from engine.color.hexcodes import format_hex
from engine.color.icc import in_profile
from engine.color.pixels import Bytes, Pixels, to_depth
from engine.hosts.worker.previews import spread
from engine.hosts.worker.scene import Scene
from engine.hosts.worker.transfer import HostPicture
from engine.palette.settings import QuantizeSettings
from engine.pipeline.pipeline import Pipeline
from engine.steps.quantize import QuantizeStep


def recolor(
    pipeline: Pipeline,
    pictures: Sequence[HostPicture],
    *,
    blend: bool = True,
    keep_alpha: bool = False,
    scene: Scene | None = None,
) -> list[str]:
    """Change the pictures in place. Gives the one palette that they were reduced to, if any.

    Args:
        blend: fade the result by each mask. Else the host will, and what lies outside the
            selection is left undefined.
        keep_alpha: for a layer whose alpha is locked; only a palette would change it.
        scene: what the pictures are parts of. Without it, each is a picture by itself.
    """
    if not pipeline.quantize:
        for picture in pictures:
            _color(pipeline, picture, picture.mask if blend else None, picture.pixels, scene)
        return []
    if keep_alpha:
        pictures = [_without_alpha(picture) for picture in pictures]
    pictures = [picture for picture in pictures if picture.mask is None or picture.mask.any()]
    if not pictures:
        return []
    palette, indices, profile = _reduced(pipeline, pictures, scene)
    for picture, plane in zip(pictures, indices, strict=True):
        target, channels = picture.pixels, picture.pixels.shape[2]
        colors = to_depth(in_profile(palette, profile, picture.profile), target.dtype)
        if blend and picture.mask is not None:
            _fade(target, colors[:, :channels].take(plane, axis=0), picture.mask)
        else:
            np.take(colors[:, :channels], plane, axis=0, out=target, mode="clip")
    return _hex_codes(palette, profile)


def recolor_colormap(
    pipeline: Pipeline, colormap: HostPicture, layers: Sequence[HostPicture], scene: Scene
) -> list[str]:
    """Change an indexed image's colors in place. A palette is chosen for what `layers` show."""
    if pipeline.needs.halo or pipeline.needs.position:
        raise HuememoError(
            "This recipe changes a color differently from place to place, which a colormap can't. "
            "Convert the image with Image > Mode > RGB."
        )
    entries, profile = colormap.pixels, colormap.profile
    layers = [layer for layer in layers if layer.mask is None or layer.mask.any()]
    _color(pipeline, colormap, None, entries, scene)
    if not pipeline.quantize:
        return []
    reducing = Pipeline(
        pipeline.steps[: pipeline.steps.index(pipeline.quantize) + 1], pipeline.strength
    )
    palette, _, _ = _reduced(reducing, layers or [colormap], scene)
    onto = QuantizeSettings(palette=tuple(map(tuple, palette.tolist())))
    Pipeline([QuantizeStep(onto)]).apply(entries, out=entries)
    finishing = Pipeline(pipeline.steps[len(reducing.steps) :], pipeline.strength)
    finishing.apply(entries, profile, out=entries)
    return _hex_codes(finishing.apply(palette[None], profile)[0], profile)


def _color(
    pipeline: Pipeline, picture: HostPicture, mask: Bytes | None, out: Pixels, scene: Scene | None
) -> None:
    """The steps ahead of any quantizing."""
    if scene and (pipeline.needs.position or pipeline.needs.overview):
        scene.apply(pipeline, picture, mask, out)
    else:
        colors = pipeline.before_quantize()
        colors.apply(picture.pixels, picture.profile, mask, out=out, scale=picture.scale)


def _reduced(
    pipeline: Pipeline, pictures: Sequence[HostPicture], scene: Scene | None = None
) -> tuple[Bytes, list[Bytes], bytes | None]:
    """The palette, each picture's indices, and the profile that the palette is in."""
    assert pipeline.quantize
    profiles = {picture.profile for picture in pictures}
    profile = profiles.pop() if len(profiles) == 1 else None
    colors = pipeline.before_quantize()
    frames = []
    for picture in pictures:
        frame = picture.pixels
        if colors.steps:
            frame = frame.copy()
            _color(pipeline, replace(picture, pixels=frame), None, frame, scene)
        frame = _only_selected(frame, picture.mask)
        frames.append(in_profile(frame, picture.profile, profile))
    palette, indices, _ = pipeline.quantized(frames, profile)
    return palette, indices, profile


def _without_alpha(picture: HostPicture) -> HostPicture:
    """A view of the colors alone, with the hidden ones left out of the selection."""
    if picture.pixels.shape[2] == 3:
        return picture
    selected = np.uint8(255) if picture.mask is None else picture.mask
    mask = np.where(picture.pixels[..., 3] > 0, selected, np.uint8(0))
    return replace(picture, pixels=picture.pixels[..., :3], mask=mask)


def _only_selected(pixels: Pixels, mask: Bytes | None) -> Pixels:
    """With selected pixels standing in for the others, which must not use up a palette."""
    if mask is None or mask.all():
        return pixels
    filled = pixels.reshape(mask.size, -1).copy()
    selected, outside = np.flatnonzero(mask), np.flatnonzero(mask == 0)
    filled[outside] = filled[selected[spread(len(outside), len(selected))]]
    return filled.reshape(pixels.shape)


def _fade(pixels: Pixels, result: Pixels, mask: Bytes) -> None:
    partly = (mask > 0) & (mask < 255)
    old, new = to_depth(pixels[partly], np.float32), to_depth(result[partly], np.float32)
    share = to_depth(mask[partly], np.float32)[:, None]
    result[partly] = to_depth(old + (new - old) * share, pixels.dtype)
    np.copyto(pixels, result, where=mask[..., None] > 0)


def _hex_codes(palette: Bytes, profile: bytes | None) -> list[str]:
    colors = to_depth(in_profile(palette, profile, None), np.uint8).tolist()
    return [format_hex(color[:3] if color[3:] == [255] else color) for color in colors]
