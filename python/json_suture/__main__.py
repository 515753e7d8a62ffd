"""The `suture` command, for `python -m json_suture` and the wheel's script."""

import signal
import sys
from pathlib import Path

from ._native import run_command


def main() -> None:
    # Python's own handler would only set a flag, which the command never reads.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    name = "json-suture" if Path(sys.argv[0]).stem == "json-suture" else "suture"
    sys.exit(run_command([name, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
