"""The looks an uploader may choose. Each is one colour matrix."""

from PIL import Image

from domain.media.codecs.orders import Filter

_LUMA = 0.299, 0.587, 0.114


def _matrix(
    saturation: float = 1, gains: tuple[float, float, float] = (1, 1, 1), contrast: float = 1, lift: float = 0
) -> tuple[float, ...]:
    matrix: list[float] = []
    for row, gain in enumerate(gains):
        for column, weight in enumerate(_LUMA):
            matrix.append(contrast * gain * ((1 - saturation) * weight + (saturation if row == column else 0)))
        matrix.append(128 * (1 - contrast) + lift)
    return tuple(matrix)


_MATRICES: dict[Filter, tuple[float, ...]] = {
    "mono": _matrix(saturation=0),
    "sepia": _matrix(saturation=0, gains=(1.14, 0.98, 0.76)),
    "warm": _matrix(gains=(1.08, 1.01, 0.88)),
    "cool": _matrix(gains=(0.9, 1, 1.1)),
    "vivid": _matrix(saturation=1.35, contrast=1.08),
    "fade": _matrix(saturation=0.75, contrast=0.8, lift=10),
}


def apply_filter(colours: Image.Image, name: Filter) -> Image.Image:
    return colours.convert("RGB", _MATRICES[name])
