"""An experiment's folder: a run for each variant, and the list of them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

from harness.core.errors import BadInput
from harness.core.text import shown
from harness.store import database
from harness.store.store import Store
from harness.store.usage import spent

FILE_NAME = "experiment.json"


class Experiment(BaseModel, frozen=True):
    started: AwareDatetime
    variants: Annotated[tuple[Annotated[str, Field(pattern=r"^\d[^/\\:]*$")], ...], Field(min_length=1)]
    """The names of their folders. Once they are ranked, the best first."""
    race: Literal["going", "ended"] | None = None
    """With `--stop-early`."""

    @property
    def in_order(self) -> list[str]:
        """The matrix's own."""
        return sorted(self.variants, key=lambda name: name.partition("-")[0].zfill(3))

    @classmethod
    def read(cls, folder: Path) -> "Experiment":
        try:
            return cls.model_validate_json((folder / FILE_NAME).read_bytes())
        except (OSError, ValueError):
            raise BadInput.at(
                shown(folder / FILE_NAME), "this file is damaged. Restore it, or name a variant's folder."
            ) from None


def holds_experiment(folder: Path) -> bool:
    """A user's own file may have that name too."""
    return (folder / FILE_NAME).exists() and any(folder.glob(f"[0-9]*/{database.FILE_NAME}"))


def experiment_of(store: Store) -> Path | None:
    """Unless the run is no variant, or was moved out."""
    folder = store.folder.resolve().parent
    return folder if store.facts.variant and holds_experiment(folder) else None


def spent_by_other_variants(store: Store) -> float:
    """USD, of the budget that they share."""
    own, total = store.folder.resolve(), 0.0
    for name in set(Experiment.read(own.parent).variants) - {own.name} if experiment_of(store) else ():
        with Store.open(own.parent / name) as other:
            total += spent(other)
    return total
