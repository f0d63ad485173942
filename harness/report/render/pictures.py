"""Pictures made small, and pasted over the cells of a workbook."""

import hashlib
import io
import shutil
import weakref
from collections.abc import Iterable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_SHARP = 360
_SIDE, _MARGIN = 112, 4
_PIXELS_A_CHARACTER, _POINTS_A_PIXEL = 7, 0.75

PICTURE_HEIGHT = (_SIDE + 2 * _MARGIN) * _POINTS_A_PIXEL
"""The least height of a row with pictures."""


def pictures_width(count: int) -> int:
    """The least width of a column with that many in a cell."""
    return count * (_SIDE + 2 * _MARGIN) // _PIXELS_A_CHARACTER + 1


def thumbnail(content: bytes, kind: str, side: int = _SHARP) -> bytes | None:
    """As a "WEBP" or a "JPEG". None for a file that cannot be read."""
    from PIL import Image, ImageOps

    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            image.draft(None, (side, side))
            upright = ImageOps.exif_transpose(image).convert("RGBA" if image.has_transparency_data else "RGB")
        upright.thumbnail((side, side))
        if kind == "JPEG" and upright.mode == "RGBA":
            upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
        upright.save(small, kind, quality=70, method=2)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's words for a bad file
        return None
    return small.getvalue()


class Album:
    """Pictures wait in files until their workbook is closed, as XlsxWriter would hold them in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = mkdtemp(prefix=".workbook.", dir=folder)
        self.close = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def file(self, content: bytes) -> Path:
        path = Path(self._folder, hashlib.sha256(content).hexdigest()[:32])
        path.write_bytes(content)
        return path

    def thumbnails(self, contents: Iterable[bytes], side: int = _SHARP) -> list[Path]:
        """Of those that can be read."""
        return [self.file(small) for content in contents if (small := thumbnail(content, "JPEG", side))]


def can_paste(file: Path) -> bool:
    """As it is. XlsxWriter takes no WebP, for one."""
    from xlsxwriter.image import Image

    try:
        return bool(Image(file))
    except Exception:  # it raises what it likes on a damaged file
        return False


def paste(sheet: Any, row: int, column: int, files: Iterable[Path], zoom: int = 1) -> None:
    """Side by side within the cell, so that they are sorted and filtered with their row."""
    from xlsxwriter.image import Image

    for index, image in enumerate(map(Image, files)):
        scale = zoom * _SIDE / max(image.width, image.height)
        options = {
            "x_offset": index * zoom * (_SIDE + 2 * _MARGIN) + _MARGIN,
            "y_offset": _MARGIN,
            "x_scale": max(scale, 2 / image.width) * image.x_dpi / 96,
            "y_scale": max(scale, 2 / image.height) * image.y_dpi / 96,
            "object_position": 1,
            "description": "",
        }
        sheet.insert_image(row, column, image, options)
