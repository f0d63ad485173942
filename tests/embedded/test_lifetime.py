import signal
import subprocess
import sys
import time

import httpx2
import pytest

from harness.models.embedded.server import serve

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and /dev/fd")

CONNECTED = """
import signal, sys, httpx2
from harness.models.embedded.server import serve
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
with serve(sys.argv[1]) as server:
    client = httpx2.Client(headers={"Authorization": "Bearer " + server.api_key}, timeout=None)
    never_end = {"0": -100, "2": -100}
    endless = {"messages": [{"role": "user", "content": "Once"}], "logit_bias": never_end, "stream": True}
    request = client.build_request("POST", server.base_url + "/chat/completions", json=endless)
    print("asking", flush=True)
"""


def ask(server, timeout=30, **options):
    body = {"messages": [{"role": "user", "content": "Once"}], "max_tokens": 1, **options}
    headers = {"Authorization": f"Bearer {server.api_key}"}
    return httpx2.post(f"{server.base_url}/chat/completions", json=body, headers=headers, timeout=timeout)


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)


def test_importing_the_server_and_asking_for_the_extra_loads_none_of_its_libraries():
    code = (
        "import sys; from harness.models.embedded import server;"
        "print(server.missing_extra(), {*server.LIBRARIES, 'numpy'} & set(sys.modules))"
    )
    assert python(code).communicate() == ("None set()\n", "")


def test_a_cached_model_is_served_in_silence_and_without_the_hubs_client(small):
    code = (
        "import sys; from harness.models.embedded.server import serve\n"
        "with serve('SmolLM2-135M-Instruct'): assert 'huggingface_hub' not in sys.modules"
    )
    process = python(code)
    assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)


def test_leaving_by_an_error_frees_the_server_and_it_can_be_served_again(small):
    keys = set()
    for _ in range(2):
        with pytest.raises(ZeroDivisionError), serve(small) as server:
            keys.add(server.api_key)
            assert ask(server).status_code == 200
            raise ZeroDivisionError
        with pytest.raises(httpx2.ConnectError):
            ask(server)
    assert len(keys) == 2


def test_one_server_outlives_another(small):
    with serve(small) as outer:
        with serve(small) as inner:
            assert inner.base_url != outer.base_url
        assert ask(outer).status_code == 200


@posix_only
def test_a_reply_that_its_client_gave_up_does_not_hold_up_the_next(small):
    with serve(small) as server:
        with pytest.raises(httpx2.ReadTimeout):
            ask(server, timeout=0.3, max_tokens=8000, logit_bias={"0": -100, "2": -100})
        assert ask(server).status_code == 200


@posix_only
def test_a_client_that_still_waits_for_its_reply_does_not_keep_the_process(small):
    code = CONNECTED + "    reply = client.send(request, stream=True)"
    with python(code, small) as process:
        try:
            assert (process.communicate(timeout=30), process.returncode) == (("asking\n", ""), 0)
        finally:
            process.kill()


@posix_only
def test_ctrl_c_in_the_middle_of_a_reply_ends_the_process_promptly(small):
    code = CONNECTED + "    client.send(request)"
    with python(code, small) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=10)
        finally:
            process.kill()
    assert errors.endswith("KeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT


@posix_only
def test_ctrl_c_while_the_model_loads_ends_the_process(small_gguf):
    code = """
import os, signal, sys, xllamacpp
from harness.models.embedded.server import serve
signal.signal(signal.SIGINT, signal.default_int_handler)
load = xllamacpp.Server
xllamacpp.Server = lambda settings: (load(settings), os.kill(os.getpid(), signal.SIGINT))[0]
with serve(sys.argv[1]): pass
"""
    with python(code, small_gguf) as process:
        try:
            process.communicate(timeout=15)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
