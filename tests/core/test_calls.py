import asyncio

import pytest

from harness.core.calls import CallError, Reply, within


def test_a_reply_gets_its_own_seconds():
    reply = asyncio.run(within(30, asyncio.sleep(0.01, Reply(text="a"))))
    assert reply.text == "a" and reply.seconds > 0


def test_a_call_past_its_deadline_may_be_tried_again():
    with pytest.raises(CallError, match="raise `timeout`") as raised:
        asyncio.run(within(0.01, asyncio.Event().wait()))
    assert (raised.value.failure.code, raised.value.may_pass) == ("TIMEOUT", True)
