"""The pasted pictures of a dataset on their way into its copy."""

import shutil
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from harness.core.errors import BadInput, Faults
from harness.core.limits import MAX_IMAGE_BYTES
from harness.dataset.pictures.images import Images, names_in
from harness.dataset.records import Record, Records, Slot, bare
from harness.dataset.xlsx import has_media
from harness.report.render.pictures import Album, can_paste

Readers = Mapping[str, Callable[[], bytes]]


class Pasted:
    """An .xlsx copy has them pasted again. Beside any other they are saved, under the names in its cases."""

    def __init__(self, origin: Records, folder: Path) -> None:
        self._source, self._origin, self._folder = origin.source, origin, folder
        self._files: dict[str, Path] = {}
        self._too_large: set[str] = set()
        self._can_paste = cache(can_paste)
        self._positions = {slot: position for position, slot in origin.declared.items()}
        self._sheet = origin.table.sheet if origin.table else None
        self._copied: set[tuple[int, int]] = set()
        if self._is_read:
            with Images(self._source.path) as images:
                for name, read in images.pasted.items():
                    self._keep(name, read())

    @property
    def _is_read(self) -> bool:
        return bool(self._sheet and self._sheet.pictures) and self._source.images != ()

    def __bool__(self) -> bool:
        return bool(self._files or self._too_large)

    @cached_property
    def _album(self) -> Album:
        return Album(self._folder)

    def _keep(self, name: str, content: bytes) -> None:
        if len(content) > MAX_IMAGE_BYTES:
            self._too_large.add(name)
        else:
            self._files[name] = self._album.file(content)

    def add(self, record: Record, readers: Readers) -> None:
        """Those of a new case, which come from elsewhere."""
        for value in record.values.values() if readers else ():
            for name in names_in(bare(value)):
                if name in readers and name not in self._files:
                    self._keep(name, readers[name]())

    def of(self, value: Any) -> list[Path]:
        """Empty unless the value is nothing but pictures that can be pasted."""
        names = names_in(bare(value)) if self._files else []
        files = [self._files[name] for name in names if name in self._files]
        return files if len(files) == len(names) and all(map(self._can_paste, files)) else []

    def over(self, record: Record, slot: Slot) -> list[Path]:
        """Those that lay over the cell without being its value."""
        cell = record.number, self._positions.get(slot, -1)
        is_old = record.number <= self._origin.last_row
        if files := self.of(self._sheet.overlays.get(cell)) if self._sheet and is_old else []:
            self._copied.add(cell)
        return files

    def save_beside(self, out: Path, record: Record) -> None:
        """Those that are not pasted. Raises BadInput."""
        for value in record.values.values():
            if self._too_large.intersection(names_in(bare(value))):
                limit = MAX_IMAGE_BYTES // 1024**2
                raise BadInput.at(
                    record.where, "a picture is larger than the limit of {limit} MB. Shrink it.", limit
                )
            if out.suffix.lower() != ".xlsx" or not self.of(value):
                for name in filter(self._files.__contains__, names_in(bare(value))):
                    if not (path := out.parent / name).exists():
                        path.parent.mkdir(exist_ok=True)
                        shutil.copyfile(self._files[name], path)

    def warn_of_the_rest(self, faults: Faults) -> None:
        if not self._is_read and has_media(self._source.path):
            faults.warn(self._source.label, "this workbook's pictures are not copied.")
        if self._sheet and (left := sorted(self._sheet.overlays.keys() - self._copied)):
            faults.warn(
                self._sheet.at_cell(*left[0]),
                "this picture is not copied, as it fills no blank cell of a case ({n} in all).",
                len(left),
            )
