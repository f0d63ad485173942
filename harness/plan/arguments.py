"""What the verbs take in common."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.core.errors import Faults
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.plan.source import PlanSource

PathLike = str | os.PathLike[str]
Overrides = Mapping[str, Any] | None


def read_plan(path: PathLike, overrides: Overrides, faults: Faults) -> Plan:
    return load_plan(PlanSource.read(Path(path)).overridden(overrides or {}), faults)


def sound_plan(path: PathLike, overrides: Overrides) -> Plan:
    faults = Faults()
    plan = read_plan(path, overrides, faults)
    faults.raise_errors()
    return plan
