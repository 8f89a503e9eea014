"""How a cube is laid out in a picture, and telling such a picture from a photo.

A Hald image holds a cube of size level**2 row after row, red changing fastest, in a square that
is level**3 wide. OBS and game engines use one square tile for each blue level, in reading order.
Within a tile red rises to the right, and green downward or, in Unity, upward.
"""

from math import isqrt

import numpy as np

from engine.color.pixels import Floats, Pixels
from engine.lut.table import MAX_CUBE_SIZE, cube_of_rows, rows_of_cube

HALD_SIZES = tuple(level**2 for level in range(2, isqrt(MAX_CUBE_SIZE) + 1))

# A table's seams are at least this many times as sharp as the steps between its nodes. An
# identity's are n - 1 times as sharp, and a photo's at most about as sharp.
_SEAM_CONTRAST = 2.0
_SMALLEST_TILE = 16  # No engine uses less, and in so few pixels a sprite may pass by chance.
# Of two layouts that fit, the one that gives the smoother cube is taken. The wrong one is usually
# several times as rough, and near a tie Hald is the likelier.
_ROUGHNESS_WEIGHTS = {"hald": 1.0, "godot": 1.5}
_LINES = 32  # Along each axis, a sample of this many by this many lines is measured.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_picture(cube: Pixels, layout: str) -> Pixels:
    """(height, width, 3) from a cube indexed [r, g, b]."""
    size = len(cube)
    if layout == "hald":
        return rows_of_cube(cube).reshape(isqrt(size**3), -1, 3)
    across = isqrt(size) if layout == "obs" else size
    tiles = (cube[:, ::-1] if layout == "unity" else cube).reshape(size, size, -1, across, 3)
    return tiles.transpose(2, 1, 3, 0, 4).reshape(-1, across * size, 3)


def cube_size(pixels: Pixels, layout: str) -> int | None:
    """The nodes along each side of the cube that a picture of this size holds, if it holds one."""
    height, width = pixels.shape[:2]
    size = round((height * width) ** (1 / 3))
    if size**3 != height * width or not 2 <= size <= MAX_CUBE_SIZE:
        return None
    fits = height == width if layout == "hald" else not (height % size or width % size)
    return size if fits else None


def to_cube(pixels: Floats, layout: str) -> Floats | None:
    """The inverse of `to_picture`, for tiles in any grid. None if the size does not fit."""
    if (size := cube_size(pixels, layout)) is None:
        return None
    if layout == "hald":
        return cube_of_rows(pixels)
    tiles = pixels.reshape(-1, size, pixels.shape[1] // size, size, 3).transpose(3, 1, 0, 2, 4)
    return np.ascontiguousarray(tiles[:, :: -1 if layout == "unity" else 1]).reshape(
        size, size, size, 3
    )


def detect_layout(pixels: Floats) -> str | None:
    """The layout in which the picture is a table, if there is one.

    A layout puts some distant nodes side by side, which makes seams, and some neighboring nodes
    far apart. In a table the seams are sharp and the neighbors alike. In a photo it is the reverse.
    """
    height, width = pixels.shape[:2]
    cubes = {
        name: cube for name in _ROUGHNESS_WEIGHTS if (cube := to_cube(pixels, name)) is not None
    }
    if not cubes:
        return None
    all_steps = {name: [_step(cube, axis) for axis in range(3)] for name, cube in cubes.items()}
    layout = min(cubes, key=lambda name: sum(all_steps[name]) * _ROUGHNESS_WEIGHTS[name])
    cube, steps = cubes[layout], all_steps[layout]
    if layout == "hald" and _depends_on_blue_alone(cube, steps):
        return layout
    if layout != "hald" and (len(cube) < _SMALLEST_TILE or not steps[2]):
        return None  # Tiles that are all the same are a repeated pattern.
    if not _seams(cube, layout, width) > _SEAM_CONTRAST * max(steps):
        return None
    return "unity" if height == len(cube) and _green_falls(cube) else layout


def _step(cube: Floats, axis: int) -> float:
    """The mean difference between neighboring nodes along an axis."""
    stride = max(len(cube) // _LINES, 1)
    lines = np.moveaxis(cube, axis, 0)[:, ::stride, ::stride]
    return _difference(lines[1:], lines[:-1])


def _seams(cube: Floats, layout: str, width: int) -> float:
    """The mean difference across the layout's vertical or horizontal seams, whichever is more."""
    size, across = len(cube), width // len(cube)
    inner = np.flatnonzero(np.arange(1, size) % across)  # Those that do not end a row.
    if layout == "hald":
        beside = cube[-1, inner], cube[0, inner + 1]
        sample = cube[:: max(size // _LINES, 1)]
        below = sample[:, :-across], sample[:, across:]
    else:
        beside = cube[-1, :, inner], cube[0, :, inner + 1]
        below = cube[:, -1, :-across], cube[:, 0, across:]
    return max(_difference(*beside), _difference(*below))


def _difference(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).max(axis=-1).mean()) if one.size else 0.0


def _depends_on_blue_alone(cube: Floats, steps: list[float]) -> bool:
    """As a blue filter for black and white does. Its Hald is a staircase, and has no seams."""
    return not (steps[0] or steps[1]) and bool((np.diff(cube[0, 0] @ _LUMA) > 0).all())


def _green_falls(cube: Floats) -> bool:
    """Whether luma runs against green while it runs with red and blue, or the reverse."""
    red, green, blue = (
        float(((cube.take(-1, axis) - cube.take(0, axis)) @ _LUMA).mean()) for axis in range(3)
    )
    return green * (red + blue) < 0
