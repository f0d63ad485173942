"""Checks format, lint, types and import layers while it runs the tests. Arguments go to pytest."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

CHECKS = (
    ("ruff", "format", "--check", "--quiet"),
    ("ruff", "check", "--quiet"),
    ("mypy",),
    ("lint-imports",),
)
TESTS = ("pytest", "--quiet", "--numprocesses=auto", "--dist=loadfile", *sys.argv[1:])

with ThreadPoolExecutor(1) as beside:
    checks = [beside.submit(subprocess.run, each, capture_output=True, text=True) for each in CHECKS]
    ran = [subprocess.run(TESTS), *(check.result() for check in checks)]
failed = [each for each in ran if each.returncode]
for each in failed:
    print(each.stdout or "", each.stderr or "", sep="", end="")
sys.exit(f"Failed: {'; '.join(' '.join(each.args) for each in failed)}" if failed else 0)
