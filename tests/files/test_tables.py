import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxlens import limits
from voxlens.errors import InputError
from voxlens.files.storage import atomic, load_arrays, load_table, save_arrays, save_table
from voxlens.files.tables import numbers, read_table

CLEAN = "stimulus\tsize\tcafé\n007\t0.5\t1.25\nNA\t-2\t3e-2\nbeach 1\t10\t7\n"
VARIANTS = {
    "clean": CLEAN.encode(),
    "commas": CLEAN.replace("\t", ",").encode(),
    "semicolons and decimal commas": CLEAN.replace("\t", ";").replace(".", ",").encode(),
    "tabs and decimal commas": CLEAN.replace(".", ",").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "typographic minus and space": CLEAN.replace("-2\t", "\u22122\t").replace("h 1", "h\u00a01").encode(),
    "letter case": CLEAN.replace("stimulus\tsize", "Stimulus\tSIZE").encode(),
    "stray spaces": CLEAN.replace("\t", " \t ").encode(),
    "empty rows": ("\n" + CLEAN.replace("\nNA", "\n\t\t\n\nNA") + "\n\n").encode(),
    "empty columns": ("\t" + CLEAN.replace("\n", "\t\t\n\t")).encode(),
    "title": ("Ratings, second try\n\n" + CLEAN).encode(),
    "padded title": ("Ratings;;\n" + CLEAN.replace("\t", ";")).encode(),
    "separator hint": ("sep=;\n" + CLEAN.replace("\t", ";")).encode(),
    "quotes": ('"' + CLEAN.strip().replace("\t", '", "').replace("\n", '"\n"') + '"').encode(),
    "repeated header": CLEAN.replace("\nNA", "\nstimulus\tsize\tcafé\nNA").encode(),
}


@pytest.mark.parametrize("required", [(), ("stimulus",)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_tables_as_people_save_them_read_as_the_clean_one(tmp_path, variant, required):
    (path := tmp_path / "table.csv").write_bytes(VARIANTS[variant])
    table = read_table(path, required)
    assert list(table) == ["stimulus", "size", "café"]
    assert list(table["stimulus"]) == ["007", "NA", "beach 1"]
    assert numbers(table.iloc[:, 1:], path).tolist() == [[0.5, 1.25], [-2, 0.03], [10, 7]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stimulus;a\nx;1,234\ny;2", "decimals or thousands"),
        ("stimulus;a\nx;1,5\ny;2.5", "both as 1,5 and as 2.5"),
        ("stimulus,a\nx,1,5\ny,2", "line 2, has 3 cells"),
        ("stimulus,a\nx,1\ny,tall", "line 3, column 'a'"),
        ("stimulus,a,Stimulus\nx,1,y", "two columns named 'stimulus'"),
        ("name,a\nx,1", "no column stimulus"),
        ("", "no rows"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, text, cause):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        numbers(read_table(path, ["stimulus"]).iloc[:, 1:], path)


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    with pytest.raises(InputError, match="the limit is"):
        read_table(path)


@given(st.lists(st.text('=+-@ab01,;"', min_size=1), min_size=1))
def test_names_survive_a_result_table_and_never_start_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("table") / "result.tsv"
    save_table(path, pd.DataFrame({"stimulus": names, "value": -0.5}))
    assert list(load_table(path)["stimulus"]) == names
    for cell in pd.read_csv(path, sep="\t", dtype=str)["stimulus"]:
        assert cell[0] not in "=+-@" or cell[1:].isdigit()


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def fail():
        with atomic(path) as partial:
            partial.write_text("half")
            raise OSError("No space left on device")

    (path := tmp_path / "result").write_text("old")
    with pytest.raises(OSError, match="No space"):
        fail()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_stored_files_refuse_pickles_and_later_formats(tmp_path):
    save_arrays(path := tmp_path / "own.npz", {"a": 1}, values=np.arange(3))
    stored = dict(np.load(path))
    np.savez(path, **stored | {"format_version": 99})
    with pytest.raises(InputError, match="Upgrade"):
        load_arrays(path)
    np.savez(path, **stored | {"values": np.array([print], object)})
    with pytest.raises(InputError, match="cannot be read"):
        load_arrays(path)
