"""The graphwell command, which is a C program."""

import os
import signal
import sys

from ._native import NATIVE_DIRECTORY


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    os.execv(NATIVE_DIRECTORY / "graphwell", ["graphwell", *sys.argv[1:]])


if __name__ == "__main__":
    main()
