import asyncio
import sys

import pytest

from harness.core.errors import RunStopped
from harness.core.secrets import Secrets
from harness.run.connect import open_agent
from tests.agents.calling import call, eventually, is_gone, outcome, plan_for

STARTS_A_CHILD = """
    import pathlib, subprocess, sys, time
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    pathlib.Path("part").write_text(str(child.pid))
    pathlib.Path("part").rename("pid")
"""


def script(folder, code, **agent):
    return plan_for(folder, {"command": [sys.executable, "agent.py"], **agent}, {"agent.py": code})


def test_chinese_passes_through_the_pipes_whatever_the_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    plan = script(tmp_path, "import json, sys; print(json.load(sys.stdin)['q'][::-1])")
    assert call(plan, {"q": "露营"})[0].text == "营露"


def test_a_program_beside_the_plan_runs_in_its_folder_with_no_shell(tmp_path):
    files = {"run.sh": '#!/bin/sh\ncat note.txt; echo "$1"', "note.txt": "here "}
    plan = plan_for(tmp_path, {"command": ["./run.sh", "$HOME; *"]}, files)
    (tmp_path / "run.sh").chmod(0o755)
    assert call(plan, {"unread": "x" * 2**20})[0].text == "here $HOME; *"


def test_a_program_that_cannot_start_stops_the_run(tmp_path):
    plan = plan_for(tmp_path, {"command": ["./run.sh"]}, {"run.sh": "echo no first line"})
    (tmp_path / "run.sh").chmod(0o755)
    with pytest.raises(RunStopped, match="#! line"):
        call(plan, {})


def test_a_failing_command_gives_the_end_of_stderr_without_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "dummy-key-0123456789")
    code = "import os, sys; print('half'); sys.exit('x' * 99999 + ' 坏了 ' + os.environ['SHOP_TOKEN'])"
    message = call(script(tmp_path, code), {})[0].failure.message
    assert message.startswith("the command exited with code 1") and message.endswith("坏了 [hidden]")


def test_output_that_is_not_utf8_is_refused_rather_than_garbled(tmp_path):
    plan = script(tmp_path, "import sys; sys.stdout.buffer.write('帐篷'.encode('gbk'))")
    assert "not UTF-8" in call(plan, {})[0].failure.message


def test_endless_output_is_too_large(tmp_path):
    assert call(script(tmp_path, "while True: print('x' * 99999)"), {})[0].stop == "too_large"


def test_a_hang_times_out(tmp_path):
    assert call(script(tmp_path, "import time; time.sleep(60)", timeout=0.2), {})[0].failure.code == "TIMEOUT"


def test_a_child_left_behind_neither_holds_up_the_answer_nor_lives_on(tmp_path):
    assert call(script(tmp_path, STARTS_A_CHILD + "    print('done')", timeout=30), {})[0].text == "done"
    eventually(lambda: is_gone((tmp_path / "pid").read_text()))


def test_a_cancelled_call_ends_the_commands_children_too(tmp_path):
    async def cancelled():
        async with open_agent(
            script(tmp_path, STARTS_A_CHILD + "    time.sleep(60)"), None, Secrets()
        ) as agent:
            task = asyncio.create_task(outcome(agent, {}))
            await asyncio.to_thread(eventually, (tmp_path / "pid").exists)
            task.cancel()
            await asyncio.wait([task])

    asyncio.run(cancelled())
    eventually(lambda: is_gone((tmp_path / "pid").read_text()))
