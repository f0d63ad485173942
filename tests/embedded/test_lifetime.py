import os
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
    endless = {"prompt": "Once", "ignore_eos": True, "stream": True}
    request = client.build_request("POST", server.base_url + "/completions", json=endless)
    print("asking", flush=True)
"""


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=os.environ | environment)


def test_importing_the_server_and_asking_for_the_extra_loads_none_of_its_libraries():
    code = (
        "import sys; from harness.models.embedded import server;"
        "print(server.missing_extra(), {*server.LIBRARIES, 'numpy'} & set(sys.modules))"
    )
    assert python(code).communicate() == ("None set()\n", "")


def test_a_cached_model_is_served_in_silence_and_without_the_hubs_client(small_cache):
    code = (
        "import sys; from harness.models.embedded.server import serve\n"
        "with serve('SmolLM2-135M-Instruct'): assert 'huggingface_hub' not in sys.modules"
    )
    process = python(code, HARNESS_CACHE=str(small_cache))
    assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)


def test_leaving_by_an_error_frees_the_server_and_it_can_be_served_again(small_gguf):
    keys = set()
    for _ in range(2):
        with pytest.raises(ZeroDivisionError), serve(small_gguf) as server:
            keys.add(server.api_key)
            assert httpx2.get(f"{server.base_url}/health").status_code == 200
            raise ZeroDivisionError
        with pytest.raises(httpx2.ConnectError):
            httpx2.get(f"{server.base_url}/health")
    assert len(keys) == 2


def test_one_server_outlives_another(small_gguf):
    with serve(small_gguf) as outer:
        with serve(small_gguf) as inner:
            assert inner.base_url != outer.base_url
        headers = {"Authorization": f"Bearer {outer.api_key}"}
        body = {"prompt": "Once", "max_tokens": 1}
        assert httpx2.post(f"{outer.base_url}/completions", json=body, headers=headers).status_code == 200


@posix_only
def test_a_client_that_still_waits_for_its_reply_does_not_keep_the_process(small_gguf):
    code = CONNECTED + "    reply = client.send(request, stream=True)"
    with python(code, small_gguf) as process:
        try:
            assert (process.communicate(timeout=30), process.returncode) == (("asking\n", ""), 0)
        finally:
            process.kill()


@posix_only
def test_ctrl_c_in_the_middle_of_a_reply_ends_the_process_promptly(small_gguf):
    code = CONNECTED + "    client.send(request)"
    with python(code, small_gguf) as process:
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
