"""Tables stored as PNG pictures: Hald images, and the tiles and strips of OBS and game engines."""

from pathlib import Path

import numpy as np

from engine.base.errors import HuememoError, located
from engine.color.pixels import Pixels, to_depth
from engine.images.color_models import as_rgb
from engine.images.metadata.record import Metadata, Text
from engine.images.picture import Frame, Picture
from engine.images.reading import read_picture
from engine.lut.layouts import cube_size, detect_layout, to_cube, to_picture
from engine.lut.signature import Signature, checksum_of, find_signature
from engine.lut.table import Table, unit_domain

_IF_A_PICTURE = "If it is a picture to recolor, name the recipe first and the picture after it."


def read_table_picture(
    path: Path, layout: str | None = None
) -> tuple[Table, Signature | None, bool]:
    """The table, its signature, and whether it is an unedited export. Errors name the file.

    Values are taken as stored, whatever the picture's profile. Without `layout`, it is detected.
    """
    frame = read_picture(path).frames[0]
    signature = find_signature(repr([text.content for text in frame.metadata.texts]))
    stored = as_rgb(frame).samples[..., :3]
    is_unedited = signature is not None and signature.checksum == checksum_of(stored.tobytes())
    pixels = to_depth(stored, np.float32)
    with located(path):
        if not any(cube_size(pixels, name) for name in ([layout] if layout else ["hald", "godot"])):
            raise HuememoError(
                f"this is {pixels.shape[1]} x {pixels.shape[0]} pixels, which is not the size of a "
                f"{layout or 'color'} table. A Hald image is square, with a side such as 512 or "
                f"1728, and a strip is 256 x 16, 1024 x 32 or the like. {_IF_A_PICTURE}"
            )
        layout = layout or (signature and is_unedited and signature.layout) or detect_layout(pixels)
        if not layout or (cube := to_cube(pixels, layout)) is None:
            raise HuememoError(
                "this has the size of a color table, but its colors are not in the order of a Hald "
                f"image or of tiles. {_IF_A_PICTURE} If it is a table, give its layout, as in "
                "--layout hald."
            )
    return Table(None, unit_domain(), cube, unit_domain()), signature, is_unedited


def encode_table_picture(cube: Pixels, layout: str, space: str) -> bytes:
    """A PNG at the depth of `cube`, which is indexed [r, g, b].

    It has no profile, because programs would convert its values.
    """
    from engine.images.writing import encode_picture

    pixels = np.ascontiguousarray(to_picture(cube, layout))
    signature = Signature(space, layout, checksum_of(pixels.tobytes()))
    metadata = Metadata(texts=(Text("Comment", str(signature).encode()),))
    return encode_picture(Picture((Frame(pixels, metadata=metadata),)), ".png")
