"""The image files that cases name. A dataset is not trusted, so it reaches only its own folder."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from harness.core.case import Case, Image
from harness.core.errors import BadInput
from harness.core.limits import MAX_IMAGE_BYTES
from harness.core.strict_json import as_text
from harness.core.text import shorten, typed_list

PASTED = (
    "Pictures pasted into a sheet are not read. Save each as a file beside the dataset, "
    "put its file name in the row, and list that key in dataset.images."
)
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_PICTURE_FOLDERS = ("xl/media/", "Pictures/")


def has_pasted_pictures(dataset: Path) -> bool:
    with suppress(OSError, BadZipFile), ZipFile(dataset) as archive:
        return any(name.startswith(_PICTURE_FOLDERS) and name[-1] != "/" for name in archive.namelist())
    return False


class ImageFolder:
    def __init__(self, dataset: Path, keys: tuple[str, ...]) -> None:
        self._folder = dataset.parent.resolve()
        self._keys = keys

    def attach(self, case: Case) -> tuple[Case, dict[str, bytes]]:
        """The case with its images, and their bytes by hash. Raises BadInput."""
        inputs = case.input | {key: self._split(case.input[key]) for key in self._keys if key in case.input}
        images, contents = [], {}
        for name in dict.fromkeys(name for key in self._keys for name in _listed(inputs.get(key))):
            try:
                content = self._read(name)
                image = Image(
                    name=name, hash=hashlib.sha256(content).hexdigest()[:32], media_type=_type_of(content)
                )
            except ValueError as error:
                raise BadInput.at(case.where, f'the image "{shorten(name, 80)}" {error}') from None
            images.append(image)
            contents[image.hash] = content
        return case.model_copy(update={"input": inputs, "images": tuple(images)}), contents

    def _split(self, value: Any) -> Any:
        """A cell may name several files, as in `a.png, b.png`."""
        names = typed_list(value) if isinstance(value, str) else []
        is_several = len(names) > 1 and all(Path(name).suffix for name in names) and "://" not in value
        return names if is_several else value

    def _read(self, name: str) -> bytes:
        if "DISPIMG(" in name:  # how WPS stands for a picture in a cell
            raise ValueError(f"is no file. {PASTED}")
        if "://" in name or name.startswith("data:"):
            raise ValueError("is an address. Save it as a file beside the dataset, and name the file.")
        try:
            path = (self._folder / name.strip().replace("\\", "/").replace("\0", "?")).resolve()
            if not path.is_relative_to(self._folder):
                raise ValueError("is outside the dataset's folder. Copy it into that folder.")
            if not path.is_file():
                raise ValueError("is not there. Its path starts at the dataset's folder.")
            if path.stat().st_size > MAX_IMAGE_BYTES:
                raise ValueError(f"is larger than the limit of {MAX_IMAGE_BYTES // 1024**2} MB. Shrink it.")
            return path.read_bytes()
        except (OSError, RuntimeError) as error:
            raise ValueError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None


def _listed(value: Any) -> list[str]:
    return [
        as_text(name) for name in (value if isinstance(value, list) else [value]) if name not in (None, "")
    ]


def _type_of(content: bytes) -> str:
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        return "image/webp"
    for start, media_type in _MEDIA_TYPES.items():
        if content.startswith(start):
            return media_type
    raise ValueError("is not a PNG, JPEG, WebP or GIF file. Save it as one of those.")
