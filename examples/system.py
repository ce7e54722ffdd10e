"""Starts a node, `listen`, a translator into German and a keyword spotter, each as its own process.

python examples/system.py [customer.wav agent.wav]
"""

import argparse
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import voices

from dialog_module.errors import InputError
from dialog_module.model.store import find_model

HERE = Path(__file__).parent
SESSION = "recognised"


def free_endpoints() -> list[str]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return [f"tcp://127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]


def sample_files() -> list[Path]:
    files = [HERE / "audio" / "customer.wav", HERE / "audio" / "agent.wav"]
    if not all(file.exists() for file in files):
        print("Making sample audio with Piper.", flush=True)
        voices.write_sample(*files)
    return files


def run(model: str, whisper: str, files: list[Path]) -> None:
    from dialog_module import open_files

    find_model(model)
    open_files(files)  # a bad file should be reported once, before anything starts
    input, output = free_endpoints()
    with ExitStack() as running:

        def start(*arguments, **options):
            command = [sys.executable, "-X", "utf8", *arguments]
            process = running.enter_context(subprocess.Popen(command, encoding="utf-8", **options))
            running.callback(process.terminate)
            return process

        flags = ("--model", model, "--input", input, "--output", output)
        node = start(HERE.parent / "run_node.py", *flags, "--interchange", stdout=subprocess.DEVNULL)
        translator = start(HERE / "translator.py", output, SESSION, stdout=subprocess.PIPE)
        spotter = start(HERE / "spotter.py", input, output, SESSION, model, files[1], stdout=subprocess.PIPE)
        if [part.stdout.readline() for part in (translator, spotter)] != ["ready\n"] * 2:
            raise InputError("a part did not start")
        listen = ("listen", *files, *flags, "--whisper", whisper, "--session", SESSION, "--close")
        recognizer = start("-m", "dialog_module", *listen, stdout=subprocess.DEVNULL)
        with ThreadPoolExecutor() as threads:
            threads.submit(lambda: [print(line, end="", flush=True) for line in translator.stdout])
            spotted = threads.submit(spotter.stdout.read)
            try:
                watch(node, [recognizer, translator, spotter])
            finally:
                translator.terminate()
                spotter.terminate()
        print(f"\nThe same dialogue, with {files[1].stem} followed by keywords alone:\n{spotted.result()}", end="")


def watch(node: subprocess.Popen, parts: list[subprocess.Popen]) -> None:
    """Wait for the parts to finish. If one fails, the others would wait for it for ever."""
    while (codes := {part.poll() for part in parts}) != {0}:
        if node.poll() is not None or codes - {0, None}:
            raise InputError("a part stopped early")
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="AUDIO", help="one for each speaker (default: a sample)")
    parser.add_argument("--model", default="travel", help="a shipped name or a path (default: %(default)s)")
    parser.add_argument("--whisper", default="base", help="a size or a folder (default: %(default)s)")
    args = parser.parse_args()
    if args.files and (len(args.files) != 2 or args.files[0].stem == args.files[1].stem):
        parser.error("give two files, each named for its speaker, such as customer.wav agent.wav")
    try:
        run(args.model, args.whisper, args.files or sample_files())
    except ModuleNotFoundError as error:
        sys.exit(f"{error.name} is missing: pip install '.[sphinx,whisper]', and for sample audio piper-tts")
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
