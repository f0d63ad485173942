"""Gives the names in a case their pictures. A dataset is not trusted, so it reaches only its own folder."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from harness.core.case import Case, Image
from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.limits import MAX_IMAGE_BYTES
from harness.core.strict_json import as_text
from harness.core.text import shorten, typed_list
from harness.dataset.pictures.pasted import format_of, media_of
from harness.dataset.xlsx import has_media

if TYPE_CHECKING:
    from harness.dataset.pictures.fetch import Web

Keep = Callable[[dict[str, bytes]], None]
"""Takes pictures by their hashes."""

_CASES_AT_ONCE = 200
# An address may hold a comma, or another address.
_BETWEEN_ADDRESSES = re.compile(r"[\s,;|，；、]+(?=https?://)|\s*\n\s*|[,;，；]\s+", re.I)
_WPS_ID = re.compile(r"ID_[0-9A-F]+$|.*DISPIMG\(")


class Images(ExitStack):
    """Holds the workbook open until it is closed."""

    def __init__(self, dataset: Path, keys: tuple[str, ...] = (), hosts: tuple[str, ...] = ()) -> None:
        super().__init__()
        self._dataset, self._keys, self._hosts = dataset, keys, hosts
        self._folder = dataset.parent.resolve()
        self._fetched: dict[str, Image | ValueError] = {}
        self.at_hand: dict[str, Callable[[], bytes]] = {}
        """What reads a picture that need not be fetched, by its address."""

    @cached_property
    def pasted(self) -> dict[str, Callable[[], bytes]]:
        """What reads each of the workbook's own pictures, by its name."""
        if not has_media(self._dataset):
            return {}
        archive = self.enter_context(ZipFile(self._dataset))
        return {name: partial(_unpacked, archive, member) for name, member in media_of(archive)}

    @cached_property
    def _web(self) -> "Web":
        from harness.dataset.pictures.fetch import Web

        return Web(self._hosts)

    def checked(self, cases: Iterable[Case], label: str, where_listed: str, faults: Faults) -> Iterator[Case]:
        """Attaches each case, and tells of a key that gives no picture at all."""
        inputs, filled = set[str](), set[str]()
        if self._dataset.suffix.lower() == ".ods" and self.pasted:
            faults.warn(label, "pictures pasted into an .ods file are not read. Save it as .xlsx.")
        for case in cases:
            inputs.update(case.input)
            filled.update(key for key in self._keys if names_in(case.input.get(key)))
            try:
                case = self.attach(case)
            except BadInput as bad:
                faults.add(bad)
            yield case
        for key in (key for key in self._keys if inputs and key not in filled):
            if key not in inputs:
                faults.error(
                    where_listed,
                    'no case has the input "{key}".{advice}',
                    key,
                    suggestion(key, sorted(inputs)),
                )
            elif self.pasted and not filled:
                faults.error(
                    label, 'no picture is read for "{key}". Paste them into its column of an .xlsx file.', key
                )
            else:
                faults.warn(
                    label,
                    'no case has a picture for "{key}". Paste them into its column of an .xlsx file.',
                    key,
                )

    def attach(self, case: Case) -> Case:
        """Fetches nothing: the image of an address has no hash until it is `kept`. Raises BadInput."""
        inputs = case.input | {key: _split(case.input[key]) for key in self._keys if key in case.input}
        images = []
        for name in dict.fromkeys(name for key in self._keys for name in names_in(inputs.get(key))):
            image = Image(name=name, hash="", media_type="")
            try:
                if image.is_fetched:
                    self._web.check(name)
                images.append(image if image.is_fetched else _image(name, self._read(name)))
            except ValueError as error:
                raise _fault(case, name, error) from None
        return case.model_copy(update={"input": inputs, "images": tuple(images)})

    def kept(self, cases: Iterable[Case], keep: Keep, faults: Faults) -> Iterator[Case]:
        """Hands over the pictures of attached cases, one at a time. Each address is fetched once."""

        def taken(name: str, content: bytes) -> Image:
            image = _image(name, content)
            keep({image.hash: content})
            return image

        def take(address: str, fetched: bytes | ValueError) -> None:
            try:
                self._fetched[address] = taken(address, fetched) if isinstance(fetched, bytes) else fetched
            except ValueError as error:
                self._fetched[address] = ValueError(str(error))  # the traceback would hold the bytes

        waiting = iter(cases)
        while batch := list(islice(waiting, _CASES_AT_ONCE)):
            addresses = dict.fromkeys(i.name for case in batch for i in case.images if i.is_fetched)
            for address in addresses.keys() & self.at_hand.keys():
                take(address, self.at_hand.pop(address)())
            if new := [address for address in addresses if address not in self._fetched]:
                self._web.fetch(new, take)
            for case in batch:
                images = []
                for old in case.images:
                    try:
                        found = self._fetched.get(old.name, old)
                        if isinstance(found, ValueError):
                            raise found
                        images.append(found if old.is_fetched else taken(old.name, self._read(old.name)))
                    except ValueError as error:
                        faults.add(_fault(case, old.name, error))
                yield case.model_copy(update={"images": tuple(images)})

    def _read(self, name: str) -> bytes:
        if name.startswith("data:"):
            raise ValueError(
                msg("is a data address. Save it as a file beside the dataset, and name the file.")
            )
        try:
            if name in self.pasted:
                return self.pasted[name]()
            path = (self._folder / name.strip().replace("\\", "/").replace("\0", "?")).resolve()
            if not path.is_relative_to(self._folder):
                raise ValueError(msg("is outside the dataset's folder. Copy it into that folder."))
            if not path.is_file() and _WPS_ID.match(name):
                raise ValueError(
                    msg("was pasted in WPS, but this file does not hold it. Save it there as .xlsx.")
                )
            if not path.is_file():
                raise ValueError(msg("is not there. Its path starts at the dataset's folder."))
            with path.open("rb") as file:
                return file.read(MAX_IMAGE_BYTES + 1)
        except (OSError, RuntimeError, BadZipFile, zlib.error) as error:
            raise ValueError(msg("cannot be read: {cause}.", getattr(error, "strerror", error))) from None


def _unpacked(archive: ZipFile, member: ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(MAX_IMAGE_BYTES + 1)


def _fault(case: Case, name: str, error: ValueError) -> BadInput:
    return BadInput.at(case.where, 'the image "{name}" {problem}', shorten(name, 80), error)


def _split(value: Any) -> Any:
    """A cell may name several, as in `a.png, b.png`."""
    if not isinstance(value, str):
        return value
    if "://" in value:
        names = _BETWEEN_ADDRESSES.split(value.strip())
        return names if names[1:] else names[0]
    names = typed_list(value)
    return names if len(names) > 1 and all(Path(name).suffix for name in names) else value


def names_in(value: Any) -> list[str]:
    names = (as_text(name) for name in (value if isinstance(value, list) else [value]) if name is not None)
    return [name for name in names if name.strip()]


def _image(name: str, content: bytes) -> Image:
    if len(content) > MAX_IMAGE_BYTES:
        raise ValueError(msg("is larger than the limit of {most} MB. Shrink it.", MAX_IMAGE_BYTES // 1024**2))
    if not (kind := format_of(content)):
        raise ValueError(msg("is not a PNG, JPEG, WebP or GIF file. Save it as one of those."))
    return Image(name=name, hash=hashlib.sha256(content).hexdigest()[:32], media_type=f"image/{kind}")
