import subprocess
import sys
from pathlib import Path

import pytest
from pocketsphinx import Decoder

from dialog_module.hints.export import FORMATS, files
from dialog_module.model.store import save_model
from dialog_module.model.training import Recipe, train_model


@pytest.fixture(scope="module")
def command(bookings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_model(train_model(bookings[:20], [], Recipe(method="ngram")).parts, folder)
    program = Path(sys.executable).with_name("dialog-module")
    return lambda *flags: subprocess.run([program, "hints", "--model", folder, *flags], capture_output=True, text=True)


def test_arpa_has_a_file_for_each_act_and_the_general_model(command, tmp_path):
    assert command("--format", "arpa", "--output", tmp_path / "new" / "lm").returncode == 0
    names = {path.name for path in (tmp_path / "new" / "lm").iterdir()}
    assert names >= {f"{name}.arpa" for name in ("open", "ask", "tell", "confirm", "accept", "general", "blend-0")}


def test_pocketsphinx_loads_all_that_is_written_for_it(command, tmp_path):
    command("--format", "pocketsphinx", "--output", tmp_path)
    decoder = Decoder(lm=None, dict=str(tmp_path / "words.dict"), loglevel="FATAL")
    for path in tmp_path.glob("*.arpa"):
        decoder.add_lm_file(path.name, str(path))
        decoder.add_kws(path.stem, str(path.with_suffix(".kws")))
    decoder.activate_search("blend-0.arpa")
    assert decoder.lookup_word("london") == "L AH N D AH N"
    assert "yes" in decoder.get_kws("general").split()


def test_a_file_in_the_folders_place_is_refused(command, tmp_path):
    (tmp_path / "lm").write_text("mine")
    done = command("--output", tmp_path / "lm")
    assert done.returncode != 0
    assert "--output needs a folder" in done.stderr


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_covers_each_blend_once(form, hinter, models):
    written = [(name, "".join(pieces)) for name, pieces in files(form, hinter, models)]
    assert len(dict(written)) == len(written)
    assert {name.partition(".")[0] for name, _ in written} >= {"general", "blend-0", "blend-1"}
