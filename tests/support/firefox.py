"""Headless Firefox, driven by its Marionette protocol over a local socket."""

import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from browser import Browser

PREFERENCES = {
    "marionette.port": 0,
    # Firefox would otherwise call home, whatever the page does.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "network.captive-portal-service.enabled": False,
}
# WebDriver has a character of its own for each named key.
MOVING_KEYS = "PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown".split()
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c"}
KEYS |= {name: chr(0xE00E + index) for index, name in enumerate(MOVING_KEYS)}
NARROWEST_WINDOW = 500
PAGE_ERRORS = """Services.console.getMessageArray().filter(item =>
    item instanceof Ci.nsIScriptError && !(item.flags & item.warningFlag) &&
    item.sourceName.startsWith("file:")).map(String)"""


class Firefox(Browser):
    def __init__(self, program):
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        profile = Path(self.folder.name)
        pairs = (json.dumps(pair)[1:-1] for pair in PREFERENCES.items())
        (profile / "user.js").write_text("".join(f"user_pref({p});\n" for p in pairs))
        flags = ["--headless", "--marionette", "--remote-allow-system-access"]
        self.process = subprocess.Popen([program, *flags, "--profile", profile])
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            if self.process.poll() is not None:
                raise RuntimeError("Firefox has quit")
            time.sleep(0.1)
        self.socket = socket.create_connection(("127.0.0.1", int(port.read_text())))
        self.stream, self.sent = self.socket.makefile("rwb"), 0
        self.receive()
        self.call("WebDriver:NewSession")
        self.resize(1280, 800)

    def close(self):
        self.call("Marionette:Quit")
        self.stream.close()
        self.socket.close()
        self.process.wait(timeout=60)
        self.folder.cleanup()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        self.sent += 1
        request = json.dumps([0, self.sent, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def evaluate(self, expression):
        script = f"return ({expression});"
        return self.call("WebDriver:ExecuteScript", script=script, args=[])["value"]

    def in_browser(self, expression):
        """Evaluate with the rights of the browser itself."""
        self.call("Marionette:SetContext", value="chrome")
        value = self.evaluate(expression)
        self.call("Marionette:SetContext", value="content")
        return value

    @property
    def problems(self):
        return self.in_browser(PAGE_ERRORS)

    @property
    def requests(self):
        others = "...performance.getEntriesByType('resource').map(item => item.name)"
        return self.evaluate(f"[location.href.split('#')[0], {others}]")

    def visit(self, url):
        self.in_browser("Services.console.reset()")
        self.call("WebDriver:Navigate", url=url)
        self.zoom()

    def reload(self):
        self.call("WebDriver:Refresh")
        self.zoom()

    def resize(self, width, height):
        """A window cannot be as narrow as a telephone, so it is zoomed instead."""
        self.width, self.scale = width, 1 if width >= NARROWEST_WINDOW else 2
        size = {"width": width * self.scale, "height": height * self.scale}
        self.call("WebDriver:SetWindowRect", **size)
        self.zoom()

    def zoom(self):
        self.in_browser(f"FullZoom.setZoom({self.scale})")
        self.settle()
        while self.evaluate("innerWidth") != self.width:
            self.settle()

    def prefer(self, scheme):
        name = "layout.css.prefers-color-scheme.content-override"
        self.in_browser(f"Services.prefs.setIntPref('{name}', {+(scheme == 'light')})")

    def perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("WebDriver:PerformActions", actions=[source])

    def strike(self, chord):
        down = [{"type": "keyDown", "value": key} for key in chord]
        self.perform("key", down + [{**key, "type": "keyUp"} for key in down[::-1]])

    def press(self, *keys):
        for key in keys:
            self.strike([KEYS.get(name, name) for name in key.split("+")])
            self.settle()

    def insert(self, text):
        for character in text:
            self.strike([character])

    def click_at(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.perform("pointer", [move, *press])
