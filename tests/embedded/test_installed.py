"""The wheel, outside the checkout, on a real model."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.workspace import ROOT


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheel")
def test_the_quick_start_gives_a_real_models_verdict(tmp_path, use_small, monkeypatch):
    def python(*arguments, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, encoding="utf-8"
        )

    use_small(monkeypatch, "onnxruntime")
    site = tmp_path / "site"
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    assert python("-c", "import harness; print(harness.__file__)").stdout.startswith(str(site))

    assert python("-m", "harness", "init", "space").returncode == 0
    smallest = [f"--set={role}.model=local/SmolLM2-135M-Instruct" for role in ("agent", "evaluator")]
    arguments = ("run", "plans/quickstart.md", "--json", "--limit", "1", "--out", "out", *smallest)
    ran = python("-m", "harness", *arguments, cwd=tmp_path / "space")

    assert ran.returncode in (0, 1), ran.stderr
    lines = (tmp_path / "space/out/results.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["verdict"]["faithful"] in range(1, 6) for line in lines] == [True]
