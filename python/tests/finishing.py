"""The scripted model, and a guard that keeps every library on loopback."""

import atexit
import contextlib
import functools
import itertools
import json
import subprocess
import sys
import urllib.request
from pathlib import Path

RESULT = "ran-ok"
IDS = itertools.count()
GUARDS = []


def refuse_other_hosts(event, args):
    if not GUARDS or event not in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        return
    host = args[0] if event == "socket.getaddrinfo" else args[1][0]
    if host not in ("127.0.0.1", b"127.0.0.1"):
        GUARDS[-1].append(host)
        raise OSError(f"the tests may not reach {host}")


sys.addaudithook(refuse_other_hosts)


@contextlib.contextmanager
def loopback_only():
    """Refuses any other host, and fails even if the library that tried one hides the error."""
    GUARDS.append(tried := [])
    try:
        yield
    finally:
        GUARDS.pop()
    assert tried == []


@functools.cache
def model_url():
    command = [sys.executable, "-B", Path(__file__).with_name("scripted_model")]
    model = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(model.communicate)
    return model.stdout.readline().strip()


class Run:
    """One conversation with the scripted model. `scripted_model/__main__.py` has the protocol."""

    def __init__(self, script, mode="raisable"):
        self.url = f"{model_url()}/{mode}/{script}/{next(IDS)}"
        self.mode, self.ran = mode, []
        report = self.report()
        self.limit, self.calls, self.history = report["limit"], report["calls"], report["history"]

    def report(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url) as got:
            return json.load(got)

    @property
    def requests(self):
        return self.report()["requests"]

    def call(self, name, arguments):
        """Is every tool."""
        self.ran.append({"name": name, "arguments": arguments})
        return RESULT

    def assert_exact(self):
        """The tools got the script's calls, and the history shows no trace of a cut."""
        # Parallel calls may run in any order.
        order = functools.partial(json.dumps, sort_keys=True)
        assert sorted(self.ran, key=order) == sorted(self.calls, key=order)
        requests = self.requests
        assert requests[-1] == {"limit": self.limit, "history": self.history}
        turns = len(self.history)
        assert len(requests) > (4 if self.mode == "capped" else 2) * turns
