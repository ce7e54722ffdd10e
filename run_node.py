"""Starts the node: the same as `dialog-module run`."""

import sys

from dialog_module.__main__ import start

if __name__ == "__main__":
    sys.exit(start("run"))
