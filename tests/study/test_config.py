import re

import pytest
import yaml

from voxlens import ROOT
from voxlens.datasets.nifti import NiftiReader
from voxlens.errors import InputError
from voxlens.study.config import load_config, with_demo

STUDY = """
datasets:
  d: {format: nifti, subjects: ["01", "02"], betas: "b{subject}.nii", trials: t.tsv}
decoders:
  net: {kind: cnn, learning_rate: 0.003}
decoding:
  a: {dataset: d, decoders: [net]}
"""


def load(text):
    return load_config(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.003", "3e-3"),
        ("nifti", "NIfTI"),
        ("[net]", "net"),
        ("t.tsv", "./t.tsv"),
        ("kind: cnn", "steps: 1500.0, noise: 0, kind: CNN, dimensions: '2'"),
        ("datasets:", "seed: 0\nrsa:\nmodels:\ndatasets:"),
    ],
)
def test_other_ways_to_write_a_config_give_the_same_settings(old, new):
    assert repr(load(STUDY.replace(old, new))) == repr(load(STUDY))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learning_rate", "learningrate", "decoders.net.learningrate is not an option. Did you mean 'learning_rate'"),
        ("decoding:", "decodng:", "Did you mean 'decoding'"),
        ("kind: cnn", "kind: cn", "Did you mean 'cnn'"),
        ('"02"', "010", "put each name in quotes, spelt as in your files"),
        ("datasets:", "output: a{b}\ndatasets:", "braces in a{b}"),
        ("learning_rate: 0.003", f"steps: {[*range(1, 1001)]}, batch: {[*range(1, 1001)]}", "1,000,000 points"),
        ('"02"', '"../x"', "is not allowed"),
        ("b{subject}", "b", "`betas` needs {subject}"),
        ("[net]", "[nett]", "Did you mean 'net'"),
        ("[net]", "[net], splits: [pooled]", "Declare the dataset's `space`"),
        ("0.003", "-1", "minimum of 0"),
        ("0.003", ".nan", "learning_rate"),
        ("learning_rate: 0.003", "kernels: [3, 5]", "one entry per unit"),
        (", trials: t.tsv", "", "trials must be given"),
        ("t.tsv", "null", "datasets.d: trials must be given"),
        ("learning_rate: 0.003", "steps: true", "decoders.net.steps: expected a whole number, not True"),
        ("learning_rate: 0.003", "steps: 2.5", "expected a whole number, not 2.5"),
        ("learning_rate: 0.003", "loss: binery", "'binery' is not an option. Did you mean 'binary'"),
        ("[net]", "[net], splits: [run]", "decoding.a.splits: 'run' is not an option. Did you mean 'runs'"),
        ("kind: cnn, learning_rate: 0.003", "kind: svm, voxels: many", "expected a whole number or 'auto', not 'many'"),
        ("kind: cnn, learning_rate: 0.003", "kind: svm, voxels: 0", "0 is less than the minimum of 1"),
        ("kind: cnn, ", "", "decoders.net: `kind` is missing"),
        ('"02"', '"01"', "it lists '01' twice"),
        ("[net]", "[]", "Give at least 1"),
        ("{dataset: d, decoders: [net]}", "[d]", "decoding.a: expected `key: value` pairs"),
    ],
)
def test_faults_name_their_place_and_fix(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(STUDY.replace(old, new))


@pytest.mark.parametrize("space", ["fsnative", "T1", "ACPC", "T1w-acpc", "orig", "Native space", "subject", None])
def test_a_subjects_own_space_is_not_shared(space):
    assert not NiftiReader(subjects=["01"], trials="t.tsv", space=space).shares_space


@pytest.mark.parametrize("space", ["MNI152_T1_2mm", "MNI152NLin6Asym", "tlrc", "fsaverage", "our template"])
def test_a_template_is_shared(space):
    assert NiftiReader(subjects=["01"], trials="t.tsv", space=space).shares_space


def test_a_list_is_a_sweep_whose_points_carry_their_setting():
    config = load(STUDY.replace("learning_rate: 0.003", "dropout: [0.1, 0.25], kernels: [[5, 3, 3]]"))
    assert config.decoding["a"].decoders == ("net_dropout-0.1_kernels-5-3-3", "net_dropout-0.25_kernels-5-3-3")
    assert config.decoders["net_dropout-0.1_kernels-5-3-3"].dropout == 0.1


def test_a_config_file_replaces_the_demo_and_may_not_repeat_a_key(tmp_path):
    assert with_demo({"seed": 4})["demo"]
    (path := tmp_path / "study.yaml").write_text("seed: 4")
    assert with_demo({"seed": 4}, [path]) == {"seed": 4}
    path.write_text("models:\n  a: {kind: pixels}\n  a: {kind: gabor}\n")
    with pytest.raises(InputError, match="line 3, gives 'a' a second time"):
        with_demo({}, [path])


@pytest.mark.parametrize("path", sorted((ROOT / "resources/studies").iterdir()), ids=lambda path: path.stem)
def test_ready_studies_are_valid(path, here):
    (here / "data").mkdir()
    (here / "data/sub-01_betas.nii.gz").touch()
    (here / "data/sub-02_betas.nii.gz").touch()
    config = load(path.read_text())
    assert config.decoding or config.rsa


def test_every_published_row_names_a_result_of_the_ready_study():
    config = load((ROOT / "resources/studies/nathawani.yaml").read_text().replace("# words:", "words:"))
    for line in (ROOT / "resources/nathawani_published.tsv").read_text().splitlines()[1:]:
        _, _, analysis, subject, split, decoder, *_ = line.split("\t")
        options = config.decoding[analysis]
        assert subject in [*options.subjects, "all"]
        assert split == "leave-two-out" or (split in options.splits and decoder in options.decoders)


def test_a_preset_changes_only_what_is_not_given():
    (decoder,) = load(STUDY.replace("learning_rate: 0.003", "preset: Compact, dense: 8")).decoders.values()
    assert (decoder.preset, decoder.filters, decoder.dense, decoder.rho) == ("compact", (8,), 8, 0.85)


def test_all_faults_of_a_config_are_listed_together():
    with pytest.raises(InputError) as caught:
        load(STUDY.replace("0.003", "-1, steps: 0").replace("nifti", "nifty") + "sed: 1")
    assert [line.split(":")[0].split()[0] for line in str(caught.value).splitlines()] == [
        "sed",
        "datasets.d",
        "decoders.net.learning_rate",
        "decoders.net.steps",
    ]
