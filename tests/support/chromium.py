"""Headless Chromium, driven by its DevTools protocol over a pair of pipes."""

import base64
import json
import os
import subprocess
import tempfile

from browser import Browser

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    "--log-level=3",
    # Chromium would otherwise call home, whatever the page does.
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}


class Chromium(Browser):
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["chromium", *FLAGS, f"--user-data-dir={self.folder.name}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # It will not start as root otherwise.
        # The protocol is on descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.sent, self.session = b"", 0, {}
        self.requests, self.problems, self.is_loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def close(self):
        # The end of its commands tells it to quit.
        self.process.communicate(timeout=60)
        self.folder.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            if not chunk:
                raise RuntimeError("Chromium has quit")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event == "Page.loadEventFired":
            self.is_loaded = True
        elif event == "Runtime.exceptionThrown" or (
            event == "Log.entryAdded" and message["params"]["entry"]["level"] == "error"
        ):
            self.problems.append(message["params"])
        return message

    def call(self, method, **params):
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.sent:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def evaluate(self, expression):
        reply = self.call(
            "Runtime.evaluate",
            expression=expression,
            awaitPromise=True,
            returnByValue=True,
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result']} {self.problems}")
        return reply["result"].get("value")

    def load(self, method, **params):
        self.requests, self.problems, self.is_loaded = [], [], False
        self.call(method, **params)
        while not self.is_loaded:
            self.receive()
        self.settle()

    def visit(self, url):
        self.load("Page.navigate", url=url)

    def reload(self):
        self.load("Page.reload")

    def resize(self, width, height, scale=1):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )

    def prefer(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def press(self, *keys):
        """Each is a character, or a name such as "Enter" or "Shift+Tab"."""
        for key in keys:
            name = key.removeprefix("Shift+")
            text = "\r" if name == "Enter" else name if len(name) == 1 else ""
            event = {
                "key": name,
                "modifiers": 8 * (name != key),
                "windowsVirtualKeyCode": KEY_CODES.get(name, 0),
            }
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
            self.settle()

    def insert(self, text):
        self.call("Input.insertText", text=text)

    def click_at(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent",
                type=kind,
                button="left",
                clickCount=1,
                x=x,
                y=y,
            )

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
