"""Makes a picture fit to be shown to a model: upright, no larger than is useful, and without metadata."""

import io
import math

from PIL import Image as Pillow
from PIL import ImageOps

from core.errors import Problem
from core.messages import PATCH, Image

MEGAPIXELS = 80  # decoded, that is some 300 MB
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_LONGEST_SIDE = 1568  # providers shrink a larger image themselves
_TALLEST = 2.5  # times its width; a taller screenshot is cut into strips, to keep its text legible
_MOST_STRIPS = 6
_OVERLAP = 0.04  # of the width: a line or two of text


def prepare(data: bytes, tokens: int) -> tuple[Image, ...]:
    """The picture, or its strips from top to bottom, in about that many tokens at most."""
    picture = _open(data)
    width, height = picture.size
    count = min(math.ceil(height / (width * _TALLEST)), _MOST_STRIPS) if height > _LONGEST_SIDE else 1
    step, overlap = math.ceil(height / count), round(width * _OVERLAP)
    strips = (
        picture.crop((0, top, width, min(top + step + overlap, height))) for top in range(0, height, step)
    )
    return tuple(_encode(strip, tokens // count) for strip in strips)


def _open(data: bytes) -> Pillow.Image:
    try:
        picture: Pillow.Image = Pillow.open(io.BytesIO(data), formats=_FORMATS)
        picture.draft("RGB", (_LONGEST_SIDE, _LONGEST_SIDE))  # a JPEG can be decoded at a smaller size
        if picture.width * picture.height > MEGAPIXELS * 10**6:
            raise Pillow.DecompressionBombError
        ImageOps.exif_transpose(picture, in_place=True)
        return _opaque(picture)
    except Pillow.DecompressionBombError:
        raise Problem("picture_too_big", limit=MEGAPIXELS) from None
    except Exception as error:  # decoders fail on damaged files in more ways than they document
        raise Problem(
            "picture_heic" if data[4:11] in (b"ftyphei", b"ftypmif") else "picture_damaged"
        ) from error


def _opaque(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode.startswith("I;16"):  # converting would clip it to white
        picture = picture.convert("I").point(lambda value: value / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    # Under the transparent parts there is usually black, which would hide black writing.
    paper = Pillow.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture)
    return paper


def _encode(picture: Pillow.Image, tokens: int) -> Image:
    width, height = picture.size
    scale = min(1, _LONGEST_SIDE / max(width, height), PATCH * math.sqrt(tokens / (width * height)))
    picture = picture.resize(
        (max(1, int(width * scale)), max(1, int(height * scale))), Pillow.Resampling.LANCZOS
    )
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=88)
    return Image(jpeg.getvalue(), *picture.size)
