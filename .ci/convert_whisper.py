"""Converts one of OpenAI's Whisper models for faster-whisper, with no need for PyTorch.

python .ci/convert_whisper.py openai/whisper-tiny FOLDER

CTranslate2's own loader does the work. It only reads attributes, so it takes a tree of arrays for the PyTorch model.
"""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

from ctranslate2.converters.transformers import WhisperLoader
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer


class Loader(WhisperLoader):
    def set_linear(self, spec, module):
        spec.weight = module.weight
        if hasattr(module, "bias"):
            spec.bias = module.bias


def modules(arrays, config):
    """Dotted names as nested attributes, and numbered ones as lists."""
    children = {}
    for name, array in arrays.items():
        head, _, rest = name.partition(".")
        children.setdefault(head, {})[rest] = array
    tree = {name: child[""] if "" in child else modules(child, config) for name, child in children.items()}
    if "0" in tree:
        return [tree[str(number)] for number in range(len(tree))]
    return SimpleNamespace(config=config, **tree)


def convert(name, folder):
    config, generation = (
        SimpleNamespace(**json.loads(Path(hf_hub_download(name, file)).read_bytes()))
        for file in ("config.json", "generation_config.json")
    )
    arrays = load_file(hf_hub_download(name, "model.safetensors"))
    model = modules(arrays | {"proj_out.weight": arrays["model.decoder.embed_tokens.weight"]}, config)
    model.generation_config = generation
    tokenizer = hf_hub_download(name, "tokenizer.json")
    spec = Loader()(model, Tokenizer.from_file(tokenizer))
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    shutil.copyfile(tokenizer, folder / "tokenizer.json")


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
