"""Every kind of large-scale effect, by the name that a saved filter gives it."""

from engine.spatial.bilateral import BILATERAL
from engine.spatial.compression import COMPRESSION
from engine.spatial.haze import HAZE, PATCH_HAZE
from engine.spatial.laplacian import LAPLACIAN
from engine.spatial.pivot import PIVOT, PIVOT_LAB
from engine.spatial.position import FADE, GRADUATED, VIGNETTE
from engine.spatial.recovery import RECOVERY, RECOVERY_LAB
from engine.spatial.scatter import BLOOM, BOX_BLOOM, GLOW, SOFT_GLOW, UNSHARP, UNSHARP_LIGHT
from engine.spatial.tones import CLARITY, CONTRAST, OVERLAY, TONE_MAP

KINDS = {
    kind.name: kind
    for kind in (
        *(VIGNETTE, FADE, GRADUATED),
        *(CONTRAST, CLARITY, LAPLACIAN, PIVOT, PIVOT_LAB),
        *(OVERLAY, BILATERAL, TONE_MAP, COMPRESSION, RECOVERY, RECOVERY_LAB),
        *(GLOW, SOFT_GLOW, BLOOM, BOX_BLOOM, UNSHARP, UNSHARP_LIGHT, HAZE, PATCH_HAZE),
    )
}
