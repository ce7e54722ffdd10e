"""A model's folder: `weights.bin`, and the editable `flow.toml` and `memory.toml`.

`weights.bin` is a line with the format version, then zlib-compressed msgpack. zlib's checksum reveals damage.
"""

import os
import zlib
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from dialog_module.errors import InputError
from dialog_module.model import codec
from dialog_module.model.migration import decode_weights, format_of
from dialog_module.model.model import Model, Parts
from dialog_module.model.weights import FORMAT
from dialog_module.protocol.wire import UNREADABLE

MAGIC = b"dialog-module model "
MAX_WEIGHT_BYTES = 1 << 29
MAX_TEXT_BYTES = 1 << 24

_PACKAGE = Path(__file__).parent.parent
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent / "models"


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/weights.bin"))


def find_model(name: str | Path) -> Path:
    """A shipped name means the shipped model; `./NAME` is a folder of the same name."""
    if isinstance(name, str) and name in shipped_names():
        return SHIPPED / name
    if not (Path(name) / "weights.bin").is_file():
        shipped = ", ".join(shipped_names())
        raise InputError(f"{name}: neither a model's folder (it has no weights.bin) nor a shipped model ({shipped})")
    return Path(name)


def model_name(name: str | Path) -> str:
    """What `open` calls this model: the last part of its path."""
    return Path(os.path.normpath(Path(name).absolute())).name


def load_model(name: str | Path = "travel") -> Model:
    folder = find_model(name)
    path = folder / "weights.bin"
    flow, moves = read_text(folder / "flow.toml"), read_text(folder / "memory.toml")
    try:
        packed = _unpack(path)
        return Model(Parts(decode_weights(packed), flow, moves), str(folder), packed)
    except InputError:
        raise
    except (*UNREADABLE, zlib.error, LookupError) as error:
        raise InputError(f"{path}: the model is damaged: {error}") from None


def load_models(names: Iterable[str | Path]) -> dict[str, Model]:
    """By the names that `open` uses."""
    models: dict[str, Model] = {}
    for name in names:
        if model_name(name) in models:
            raise InputError(f"{name}: another model is already called {model_name(name)!r}; rename one's folder")
        models[model_name(name)] = load_model(name)
    return models


def save_model(parts: Parts, folder: str | Path, packed: bytes | None = None) -> list[Path]:
    """Each file is replaced whole. One that a person may have edited is set aside first; returns where."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    packed = packed or codec.encode(parts.weights)
    weights = b"%s%d\n%s" % (MAGIC, format_of(packed), zlib.compress(packed))
    files = {"flow.toml": parts.flow.encode(), "memory.toml": parts.moves.encode(), "weights.bin": weights}
    kept = []
    with TemporaryDirectory(".new", dir=folder) as staging:
        for name, content in files.items():
            Path(staging, name).write_bytes(content)
        for name, content in files.items():
            path = folder / name
            if path.suffix == ".toml" and path.exists() and path.read_bytes() != content:
                kept.append(path.rename(next(p for n in count(1) if not (p := folder / f"{name}.{n}").exists())))
            Path(staging, name).replace(path)
    return kept


def read_text(path: Path) -> str:
    """A TOML file that a person may have edited."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _unpack(path: Path) -> bytes:
    with path.open("rb") as file:
        header = file.readline(64)
        if not header.startswith(MAGIC):
            raise InputError(f"{path}: not a model's weights")
        if not 1 <= (version := int(header.removeprefix(MAGIC))) <= FORMAT:
            raise InputError(f"{path}: model format {version}; this version of dialog-module reads up to {FORMAT}")
        inflater = zlib.decompressobj()
        packed = inflater.decompress(file.read(min(path.stat().st_size, MAX_WEIGHT_BYTES)), MAX_WEIGHT_BYTES)
    if not inflater.eof or inflater.unused_data:
        raise ValueError(f"it is cut short, has bytes added, or unpacks to more than {MAX_WEIGHT_BYTES >> 20} MB")
    return packed
