"""The file that a plan names under `functions`. It is read here, and never run."""

from importlib.util import decode_source
from pathlib import Path
from symtable import Function, symtable

from harness.core.errors import BadInput
from harness.core.text import digest, shown
from harness.plan.source import Code


def read_code(name: str, path: Path, named_at: str) -> Code:
    """What it only imports is not its own: `from statistics import mean` must not replace a Check's."""
    try:
        text = decode_source(path.read_bytes())
        symbols = symtable(text, str(path), "exec").get_symbols()
    except OSError as error:
        raise BadInput.at(
            named_at, "{path} cannot be read: {cause}. Check the path.", shown(path), error.strerror
        ) from None
    except (SyntaxError, ValueError) as error:
        where, why = f"{shown(path)}:{getattr(error, 'lineno', None) or 1}", getattr(error, "msg", error)
        raise BadInput.at(where, "this is not Python: {problem}.", why) from None
    defined = [s.get_name() for s in symbols if any(isinstance(n, Function) for n in s.get_namespaces())]
    return Code(file=name, hash=digest(text), names=tuple(n for n in defined if not n.startswith("_")))
