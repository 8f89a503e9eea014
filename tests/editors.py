"""Run RawTherapee, darktable and GEGL on pictures."""

import struct
import subprocess

import numpy as np
from PIL import Image

from engine.color.profiles import D65, SRGB_PRIMARIES, rgb_profile

_XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
 darktable:auto_presets_applied="1" darktable:history_end="1" darktable:iop_order_version="2">
<darktable:history><rdf:Seq><rdf:li darktable:num="0" darktable:operation="{}"
 darktable:enabled="1" darktable:modversion="{}" darktable:params="{}" darktable:multi_name=""
 darktable:multi_priority="0"/></rdf:Seq></darktable:history>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def rawtherapee(program, folder, pictures, section, **keys):
    """The pictures under a profile of one section."""
    lines = [f"[{section}]", "Enabled=true", *(f"{key}={value}" for key, value in keys.items())]
    (folder / "a.pp3").write_text("\n".join(lines) + "\n")
    call = [program("rawtherapee-cli"), "-o", "out", "-n", "-b8", "-p", "a.pp3", "-c", "in"]
    return _edited([call], folder, pictures)


def darktable(program, folder, pictures, module, version, layout, *values):
    """The pictures under one module, whose parameters are a C struct of that layout."""
    (folder / "a.xmp").write_text(_XMP.format(module, version, struct.pack(layout, *values).hex()))
    call = [program("darktable-cli"), "in", "a.xmp", "out/$(FILE_NAME).png", "--icc-type", "SRGB"]
    call += ["--core", "--conf", f"plugins/darkroom/lut3d/def_path={folder}"]
    return _edited([call], folder, pictures)


def gegl(program, folder, pictures, *operation):
    """The pictures under one of the operations that GIMP's filters are."""
    calls = (
        [program("gegl"), f"in/{at}.tif", "-o", f"out/{at}.png", "--", *operation]
        for at in range(len(pictures))
    )
    return _edited(calls, folder, pictures)


def _edited(calls, folder, pictures):
    for name in ("in", "out"):
        (folder / name).mkdir()
    profile = rgb_profile(SRGB_PRIMARIES, D65, "srgb")
    for at, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / "in" / f"{at}.tif", icc_profile=profile)
    homes = dict.fromkeys(("HOME", "RT_SETTINGS", "RT_CACHE"), str(folder))
    for call in calls:
        subprocess.run(call, cwd=folder, env=homes, check=True, capture_output=True, timeout=300)
    results = (Image.open(folder / "out" / f"{at}.png") for at in range(len(pictures)))
    return [np.array(result.convert("RGB")) for result in results]
