import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from elmwatch.errors import InputError
from elmwatch.model.bundle import SHIPPED, load_bundle, shipped_names
from elmwatch.model.file import read_parts, write_parts
from elmwatch.saving import replacing
from tests.model.made import some_bundle, some_inputs


@pytest.fixture
def path(tmp_path):
    some_bundle().save(tmp_path / "mine.elm")
    return tmp_path / "mine.elm"


def test_another_process_gives_identical_scores(path):
    code = (
        "import sys, numpy; from elmwatch.model.bundle import load_bundle;"
        "inputs = numpy.frombuffer(sys.stdin.buffer.read(), 'f4').reshape(4, -1).copy();"
        "sys.stdout.buffer.write(load_bundle(sys.argv[1]).scores(inputs).tobytes())"
    )
    inputs = some_inputs(100)
    scores = subprocess.check_output([sys.executable, "-c", code, path], input=inputs.tobytes())
    assert scores == some_bundle().scores(inputs).tobytes()


def test_loading_and_saving_changes_no_byte(path):
    bundle = load_bundle(path)
    bundle.save(path.with_name("again.elm"))
    assert path.with_name("again.elm").read_bytes() == path.read_bytes()
    assert bundle.describe() == some_bundle().describe() | {"name": "mine"}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:-1] + bytes([whole[-1] ^ 1]),
        lambda whole: whole.replace(b"flood", b"blood"),
        lambda whole: pickle.dumps({"nodes": []}),
        lambda whole: safetensors.numpy.save({"weights": np.zeros(3)}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(path, spoil):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=r"mine\.elm is not a usable bundle"):
        load_bundle(path)


def test_a_newer_format_says_to_upgrade(path):
    path.write_bytes(path.read_bytes().replace(b'version\\": 1', b'version\\": 2'))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        load_bundle(path)


@pytest.mark.parametrize(
    ("part", "word", "value", "cause"),
    [
        ("features", 0, 4, "column that is not there"),
        ("features", 0, -1, "column that is not there"),
        ("features", 1, 0, "category that is not there"),
        ("1.terms", 0, 6, "absent feature"),
        ("1.terms", 0, -1, "absent feature"),
        ("1.terms", 1, 0x7FC00000, "finite"),
        ("1.planes", -2, 10**6, "planes do not match"),
        ("1.neurons", 2, -5, "neurons do not match"),
        ("1.output_weights", 0, 0x7F800000, "finite"),
    ],
)
def test_a_right_checksum_does_not_excuse_a_wrong_number(path, part, word, value, cause):
    description, arrays = read_parts(path)
    arrays[part].view(np.int32)[word] = value
    write_parts(path, description, arrays)
    with pytest.raises(InputError, match=cause):
        load_bundle(path)


def test_an_array_of_the_wrong_length_is_refused(path):
    description, arrays = read_parts(path)
    for name, array in arrays.items():
        for length in (0, 1, len(array) - 4):
            write_parts(path, description, arrays | {name: array[:length]})
            with pytest.raises(InputError):
                load_bundle(path)


@pytest.mark.parametrize("value", [None, [], [[1]], {"x": []}, 10**400])
def test_nonsense_in_the_description_is_refused(path, value):
    description, arrays = read_parts(path)
    node, *others = description["nodes"]
    changes = [{key: value} for key in ("dialect", "columns", "categories", "nodes", "usual")]
    for change in changes + [{"nodes": [node | {key: value}, *others]} for key in node]:
        write_parts(path, description | change, arrays)
        with pytest.raises(InputError):
            load_bundle(path)


def test_a_failed_save_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match="JSON"):
        replace(some_bundle(), training={"loss": float("nan")}).save(path)
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_bytes(b"half")
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="nsl-kdd"):
        load_bundle("nsl")


@pytest.mark.parametrize("name", shipped_names())
def test_each_shipped_bundle_loads_and_has_its_card(name):
    card = (SHIPPED / f"{name}.md").read_text(encoding="utf-8")
    assert all(attack in card for attack in load_bundle(name).attack_types)
