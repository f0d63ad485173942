"""The system's Firefox, through its own Marionette protocol. Playwright drives only a build of its own."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER, ESCAPE, RIGHT = "\ue007", "\ue00c", "\ue014"
# All but the first spare processes and pages that the test has no use for.
_PREFERENCES = {
    "marionette.port": 0,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 10,
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.do("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def do(self, command, **given):
        message = json.dumps([0, 1, f"WebDriver:{command}", given]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value", result) if isinstance(result, dict) else result

    def evaluate(self, function):
        return self.do("ExecuteScript", script=f"return ({function})()", args=[])

    def wait_for(self, expression):
        soon = "await new Promise((done) => setTimeout(done, 20))"
        self.evaluate(f"async () => {{ while (!({expression})) {soon}; }}")

    def click(self, selector):
        (element,) = self.do("FindElement", using="css selector", value=selector).values()
        self.do("ElementClick", id=element)

    def press(self, keys):
        actions = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.do("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])


@contextmanager
def firefox(profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start."
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
