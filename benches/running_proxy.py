"""Starts `suture proxy` for the scripts beside this one."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def running_proxy(suture: str, upstream: str, *flags: str) -> Iterator[tuple[str, int]]:
    """Gives the proxy's base URL and process ID. What it logged is printed when it stops."""
    command = [suture, "proxy", "--upstream", upstream, "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            url = next(line for line in proxy.stderr or [] if "listening" in line).split()[-1]
            yield url, proxy.pid
        finally:
            proxy.terminate()
            print(proxy.communicate()[1], end="")
