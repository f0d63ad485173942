import subprocess
import sys
from pathlib import Path

import pytest

from harness.agents.kinds.python import locate_function
from harness.core.errors import BadInput
from tests.agents.calling import call, eventually, is_gone, plan_for


def function(folder, code, files=None, **agent):
    return plan_for(
        folder, {"python": "bot/agent.py:answer", **agent}, {"bot/agent.py": code, **(files or {})}
    )


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_text_is_the_answer_and_any_other_value_is_json(tmp_path, kind):
    plan = function(tmp_path, f"{kind} answer(inputs): return inputs['v']")
    replies = call(plan, {"v": "好\n"}, {"v": {"好": [True]}}, {"v": None})
    assert [reply.text for reply in replies] == ["好\n", '{"好": [true]}', "null"]


def test_a_dataclass_is_json_and_an_arbitrary_object_is_an_error(tmp_path):
    code = """
        from __future__ import annotations
        from dataclasses import dataclass

        @dataclass
        class Out:
            score: int

        def answer(inputs): return object() if inputs else Out(3)
    """
    reply, error = call(function(tmp_path, code), {}, {"odd": 1})
    assert reply.text == '{"score": 3}'
    assert "returned a object" in str(error)


def test_it_imports_its_neighbours_and_the_standard_library_but_not_the_harness(tmp_path):
    code = """
        import http.client, sys, words
        def answer(inputs): return [words.HI, open("note.txt").read(), "pydantic" in sys.modules]
    """
    plan = function(tmp_path, code, {"bot/words.py": "HI = 'hi'", "note.txt": "note"})
    assert call(plan, {})[0].text == '["hi", "note", false]'


def test_prints_go_to_stderr(tmp_path, capfd):
    code = "import os\nprint('载入')\ndef answer(inputs): os.write(1, b'raw'); return 'ok'"
    assert call(function(tmp_path, code), {})[0].text == "ok"
    assert tuple(capfd.readouterr()) == ("", "载入\nraw")


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("raise KeyError('价格')", "agent.py:4: KeyError: '价格'"),
        ("sys.exit(0)", "SystemExit"),
        ("input()", "EOFError"),
        ("os._exit(3)", "exited with code 3"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("while True: pass", "no complete reply within 1 s"),
    ],
)
def test_a_fault_costs_only_its_own_row(tmp_path, fault, said):
    code = f"import os, sys\ndef answer(inputs):\n  if inputs:\n    {fault}\n  return 'ok'"
    before, error, after = call(function(tmp_path, code, timeout=1), {}, {"bad": 1}, {})
    assert said in error.failure.message
    assert before.text == after.text == "ok"


def test_calls_run_side_by_side(tmp_path):
    code = """
        import pathlib, time
        def answer(inputs):
            pathlib.Path(inputs["me"]).touch()
            while not pathlib.Path(inputs["other"]).exists(): time.sleep(0.01)
            return inputs["me"]
    """
    inputs = {"me": "a", "other": "b"}, {"me": "b", "other": "a"}
    assert [r.text for r in call(function(tmp_path, code, timeout=30), *inputs, at_once=True)] == ["a", "b"]


def test_a_worker_is_kept_with_its_event_loop_and_tidies_up_at_the_end(tmp_path):
    code = """
        import asyncio, atexit, pathlib
        atexit.register(pathlib.Path("tidied").touch)
        loops = []
        async def answer(inputs):
            loops.append(asyncio.get_running_loop())
            return [len(loops), len(set(loops))]
    """
    assert call(function(tmp_path, code), {}, {})[1].text == "[2, 1]"
    assert (tmp_path / "tidied").exists()


def test_a_slow_import_is_outside_the_deadline(tmp_path):
    code = "import time; time.sleep(0.7)\ndef answer(inputs): return 'ok'"
    assert call(function(tmp_path, code, timeout=0.5), {})[0].text == "ok"


def test_a_failed_import_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"plan.md:3: .*agent.py:1: ModuleNotFoundError.*not_installed"):
        call(function(tmp_path, "import not_installed\ndef answer(inputs): pass"))


def test_an_answer_past_the_limit_is_too_large(tmp_path):
    plan = function(tmp_path, "def answer(inputs): return 'x' * inputs['n']")
    assert [r.stop for r in call(plan, {"n": 4 * 2**20}, {"n": 4 * 2**20 + 1})] == ["end", "too_large"]


def test_a_drive_letter_is_not_the_divider(tmp_path):
    file, name = locate_function(function(tmp_path, "").agent_config, r"C:\bots\agent.py:answer")
    assert file.as_posix().endswith("C:/bots/agent.py") and name == "answer"


def test_a_busy_worker_dies_with_a_killed_parent(tmp_path):
    code = """
        import os, pathlib, time
        def answer(inputs):
            pathlib.Path("part").write_text(str(os.getpid()))
            pathlib.Path("part").rename("pid")
            time.sleep(60)
    """
    function(tmp_path, code)
    run = (
        "import sys, pathlib; from tests.agents.calling import call, loaded;"
        "call(loaded(pathlib.Path(sys.argv[1]), {}), {})"
    )
    with subprocess.Popen([sys.executable, "-c", run, tmp_path], cwd=Path(__file__).parents[2]) as parent:
        eventually((tmp_path / "pid").exists)
        parent.kill()
    eventually(lambda: is_gone((tmp_path / "pid").read_text()))
