"""Makes a picture fit to be shown to a model: upright, no larger than is useful, and without metadata."""

import asyncio
import base64
import io
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager

from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from core.errors import Problem
from core.messages import PATCH, Image
from tools import sandbox

MEGAPIXELS = 80  # decoded, that is some 300 MB
MEMORY_MB = 450  # for the child that decodes a large picture; only Linux enforces it
_SMALL_PIXELS = 5 * 10**6  # any photo that Telegram has compressed
_SECONDS = 60
_BAND_PIXELS = 10**6
_SPARE = 1.5  # the rough shrinking leaves this much for the fine one, which keeps small print sharp
_ON_ITS_SIDE = (5, 6, 7, 8)  # EXIF orientations
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_LONGEST_SIDE = 1568  # providers shrink a larger image themselves
_TALLEST = 2.5  # times its width; a taller screenshot is cut into strips, to keep its text legible
_MOST_STRIPS = 6
_OVERLAP = 0.04  # of the width: a line or two of text


async def prepare_safely(data: bytes, tokens: int) -> tuple[Image, ...]:
    """As `prepare`. A large picture is decoded in a child, since some decoders hold several copies of it."""
    if await asyncio.to_thread(_pixels, data) <= _SMALL_PIXELS:
        return await asyncio.to_thread(prepare, data, tokens)
    memory_mb = MEMORY_MB + len(data) // 2**20
    try:
        strips = await sandbox.run(f"{__name__}:_job", data, tokens, seconds=_SECONDS, memory_mb=memory_mb)
    except (sandbox.SandboxCrashed, sandbox.SandboxTimeout):
        raise Problem("picture_too_heavy") from None
    return tuple(Image(base64.b64decode(jpeg), width, height) for jpeg, width, height in strips)


def _job(data: bytes, tokens: int) -> list[tuple[str, int, int]]:
    try:
        return [(strip.encoded, strip.width, strip.height) for strip in prepare(data, tokens)]
    except Problem:  # most decoders report a lack of memory as damage
        raise Problem("picture_too_heavy") from None


def prepare(data: bytes, tokens: int) -> tuple[Image, ...]:
    """The picture, or its strips from top to bottom, in about that many tokens at most."""
    with _opened(data) as (whole, _):
        picture = _shrunk(whole)
    width, height = picture.size
    count = _strips(width, height)
    step, overlap = math.ceil(height / count), round(width * _OVERLAP)
    strips = (
        picture.crop((0, top, width, min(top + step + overlap, height))) for top in range(0, height, step)
    )
    return tuple(_encode(strip, tokens // count) for strip in strips)


def _strips(width: int, height: int) -> int:
    return min(math.ceil(height / (width * _TALLEST)), _MOST_STRIPS) if height > _LONGEST_SIDE else 1


def _pixels(data: bytes) -> int:
    with _opened(data) as (_, pixels):
        return pixels


@contextmanager
def _opened(data: bytes) -> Iterator[tuple[Pillow.Image, int]]:
    """The picture, of which only the header is read so far, and how many pixels the file holds."""
    try:
        with closing(Pillow.open(io.BytesIO(data), formats=_FORMATS)) as picture:
            pixels = picture.width * picture.height
            picture.draft("RGB", (_LONGEST_SIDE, _LONGEST_SIDE))  # a JPEG can be decoded at a smaller size
            if picture.width * picture.height > MEGAPIXELS * 10**6:
                raise Pillow.DecompressionBombError
            yield picture, pixels
    except Pillow.DecompressionBombError:
        raise Problem("picture_too_big", limit=MEGAPIXELS) from None
    except Exception as error:  # decoders fail on damaged files in more ways than they document
        raise Problem(
            "picture_heic" if data[4:11] in (b"ftyphei", b"ftypmif") else "picture_damaged"
        ) from error


def _shrunk(picture: Pillow.Image) -> Pillow.Image:
    """Upright and opaque. It is converted a band at a time, so that there is no second copy at full size."""
    picture.load()
    width, height = picture.size
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    across, down = (height, width) if orientation in _ON_ITS_SIDE else (width, height)
    factor = max(1, int(max(across, down / _strips(across, down)) / (_LONGEST_SIDE * _SPARE)))
    small = Pillow.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    rows = factor * math.ceil(_BAND_PIXELS / (width * factor))
    for top in range(0, height, rows):
        band = _opaque(picture.crop((0, top, width, min(top + rows, height))))
        small.paste(band.reduce(factor), (0, top // factor))
    small.getexif()[ExifTags.Base.Orientation] = orientation
    picture.close()
    ImageOps.exif_transpose(small, in_place=True)
    return small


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
