"""Small copies of the cases' images. Each is in the page once, however many rows show it."""

import base64
import io
from collections.abc import Callable, Iterator

from markupsafe import Markup

from harness.core.case import Case
from harness.report.page.records import script_json

MOST_CHARACTERS = 12_000_000
_MOST_IMAGES = 2_000
_SIZE = (360, 360)
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


class Thumbnails:
    """Where not all fit, those of the urgent rows have the room first. The rest are shown by name."""

    def __init__(self, image: Callable[[str], bytes] | None) -> None:
        self._image = image
        self._hashes: dict[bool, dict[str, None]] = {True: {}, False: {}}

    def add(self, case: Case, *, is_urgent: bool) -> None:
        if case.images and len(hashes := self._hashes[is_urgent]) < _MOST_IMAGES:
            hashes.update(dict.fromkeys(image.hash for image in case.images))

    def __iter__(self) -> Iterator[Markup]:
        room = MOST_CHARACTERS
        for image_hash in list(self._hashes[True] | self._hashes[False])[:_MOST_IMAGES]:
            if address := self._image and _thumbnail(self._image(image_hash)):
                if (room := room - len(address)) < 0:
                    return
                yield script_json([image_hash, address])


def _thumbnail(content: bytes) -> str | None:
    from PIL import Image, ImageOps

    small = io.BytesIO()
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            image.draft(None, _SIZE)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
        upright.thumbnail(_SIZE)
        upright.save(small, "WEBP", quality=70, method=2)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's words for a bad file
        return None
    return f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"
