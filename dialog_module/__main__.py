"""Where the `dialog-module` command starts."""

import signal
import sys


def start(*first: str) -> int:
    """Until `main` can catch it, Ctrl-C just ends the process. Raised within the import of msgspec, it can crash."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    import msgspec  # noqa: F401

    from dialog_module.cli.main import main

    signal.signal(signal.SIGINT, handler)
    return main([*first, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(start())
