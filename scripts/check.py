"""Checks format, lint, types and import layers, then runs the tests. Arguments go to pytest."""

import subprocess
import sys

COMMANDS = (
    ("ruff", "format", "--check", "--quiet"),
    ("ruff", "check", "--quiet"),
    ("mypy",),
    ("lint-imports",),
    ("pytest", "--quiet", "--numprocesses=auto", "--dist=loadfile", *sys.argv[1:]),
)

failed = [" ".join(command) for command in COMMANDS if subprocess.run(command).returncode]
sys.exit(f"Failed: {'; '.join(failed)}" if failed else 0)
