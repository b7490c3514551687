"""Every option is documented, and read by the code that does the work."""

import sys
from pathlib import Path
from typing import Literal

import h5py
import jsonschema
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.spatial.distance import squareform

import api_reference
import config_reference
import samples
import surfaces
from datasets.test_bold import write_run
from datasets.test_feat import write_run as write_feat
from datasets.test_spm import write_model
from samples import SHAPE, STIMULI, run_jobs, save_image, write_study
from voxlens import PACKAGE, ROOT
from voxlens.decoding.linear.lda import LDADecoder
from voxlens.decoding.sample import Sample
from voxlens.decoding.saved import Trained
from voxlens.demo.nouns import write_subject
from voxlens.errors import InputError
from voxlens.option_docs import descriptions
from voxlens.options import Options
from voxlens.study.config import config_class, load_config

DOCUMENTED = [config_class(), *(kind for section in config_reference.entries().values() for kind in section.values())]
# To copy, check, cost or describe an option is not to use it.
IDLE_FILES = {str(PACKAGE / name) for name in ("options.py", "study/config.py", "study/sweeps.py", "report/methods.py")}
IDLE_FUNCTIONS = {"check", "cost", "describe", "describe_solver", "_reduction", "main_option", "files", "stated_kind"}


@pytest.fixture
def reads(monkeypatch):
    """Record each (class, option) that the package's working code reads."""
    seen = set()

    def recording(options, name):
        if name in type(options).__pydantic_fields__:
            code = sys._getframe(1).f_code
            is_validator = code.co_name in type(options).__pydantic_decorators__.model_validators
            is_idle = is_validator or code.co_name in IDLE_FUNCTIONS or code.co_filename in IDLE_FILES
            if code.co_filename.startswith(str(ROOT / "workflow")) and not is_idle:
                seen.add((type(options), name))
        return object.__getattribute__(options, name)

    monkeypatch.setattr(Options, "__getattribute__", recording, raising=False)
    return seen


def dead_options(kind, reads):
    """An option counts as read on its class, on a part of it that a job is given, or on a sweep's point of it."""
    read = {name for reader, name in reads if issubclass(kind, reader) or issubclass(reader, kind)}
    read |= {name for reader, name in reads if name == "participants"}  # It is read alike of every format.
    return set(kind.model_fields) - read - {"kind", "format"}


def write_everything(folder):
    """Return a study in which every kind of reader, model and decoder has work to do, with every option in play."""
    config, rng = write_study(folder), np.random.default_rng(0)
    write_subject("nouns.mat", "P1", 0, 0, (4, 4, 3), 20)
    pd.DataFrame(rng.normal(size=(8, 3)), STIMULI).to_csv("features.csv")
    pd.DataFrame(squareform(rng.random(28)), STIMULI, STIMULI).to_csv("rdm.csv")
    save_image("atlas.nii", np.ones(SHAPE, np.int16))
    Path("atlas.txt").write_text("1 all\n")
    config["datasets"] |= {
        "nouns": {"format": "mitchell", "subjects": ["P1"], "path": "nouns.mat"},
        "given": {"format": "rdm", "subjects": ["01"], "regions": ["IT"], "path": "rdm.csv"},
    }
    config["decoders"] = {kind: {"kind": kind, "align": True} for kind in ("svm", "lda", "logistic")}
    config["decoders"] |= {"ridge": {"kind": "ridge", "align": True, "select": "anova"}}
    config["decoders"]["cnn"] = {"kind": "cnn", "preset": "compact", "dimensions": 2, "steps": 1}
    decoding = {"dataset": "main", "permutations": 0, "repeats": 1}
    config["decoding"] = {
        "across": decoding | {"decoders": ["svm", "lda", "logistic", "ridge"], "splits": ["subjects"]},
        "regions": decoding | {"decoders": ["auto", "correlation"], "regions": {"all": "atlas.nii"}},
        "cross": decoding | {"train": {"run": 1}, "test": {"run": 2}, "subjects": ["01"]},
        "map": {"dataset": "main", "searchlight": True, "permutations": 2, "splits": ["runs"], "subjects": ["01"]},
        "within": decoding | {"decoders": ["cnn"], "splits": ["paper", "runs"], "subjects": ["01"]},
    }
    config["models"]["bow"]["assignment"] = "soft"
    config["models"] |= {kind: {"kind": kind} for kind in ("pixels", "gabor", "category")}
    config["models"] |= {kind: {"kind": kind, "path": f"{kind}.csv"} for kind in ("features", "rdm")}
    compared = {"subjects": ["01"], "atlas": "atlas.nii", "atlas_labels": "atlas.txt", "models": list(config["models"])}
    config["rsa"]["vision"] |= compared | {"draws": 2}
    config["rsa"]["given"] = {"dataset": "given", "models": ["features"], "draws": 0}
    pd.DataFrame({"run": 1, "stimulus": range(24), "category": np.arange(24) % 3}).to_csv("many.csv", index=False)
    config["datasets"]["many"] = config["datasets"]["main"] | {"subjects": ["01"], "trials": "many.csv", "space": None}
    config["encoding"] = {"fit": {"dataset": "many", "models": ["category"], "correction": "cluster", "draws": 2}}
    np.save("array.npy", rng.normal(size=(24, 5)))
    array = {"format": "array", "subjects": ["01"], "betas": "array.npy"}
    config["datasets"]["array"] = array | {"trials": config["datasets"]["main"]["trials"]}
    for subject in ("03", "04"):
        samples.write_subject("the data", subject)
    Path("people.csv").write_text("subject,group\n1,a\n2,a\n3,b\n4,b\n")
    config["datasets"]["four"] = config["datasets"]["main"] | {"subjects": "all", "participants": "people.csv"}
    config["decoding"]["regions"]["dataset"] = "four"
    config["contrasts"] = {"how": {"analysis": "regions", "decoders": ["auto", "correlation"], "between": "group"}}
    return config


def test_every_option_is_read_by_the_code_that_does_the_work(here, reads):
    config = write_everything(here)
    write_run(1)
    write_model([(["face"], [10, 90]), (["house"], [50])])
    bids = {"format": "bids", "subjects": ["01"], "root": "prep", "task": "see", "confounds": ["trans_x"]}
    config["datasets"] |= {"bids": bids, "spm": {"format": "spm", "subjects": ["01"], "path": "."}}
    with h5py.File("TYPED.hdf5", "w") as file:
        file["betasmd"] = nib.load("the data/sub-01_betas.nii.gz").get_fdata()
    files = {"path": "TYPED.hdf5", "trials": "the data/sub-01_trials.tsv", "reference": "atlas.nii"}
    config["datasets"]["single"] = {"format": "glmsingle", "subjects": ["01"], **files}
    config["datasets"]["fsl"] = {"format": "feat", "subjects": ["01"], "path": str(write_feat("1"))}
    config["datasets"] |= {name: surfaces.write_dataset(name) for name in ("gifti", "cifti")}
    study = run_jobs(config)
    shared = {name for name, data in study.data.items() if data.source.shares_space}
    assert shared == {"main", "four", "nouns", "gifti", "cifti"}
    Path("empty.safetensors").touch()
    network = {"kind": "network", "name": "resnet18", "layer": "fc", "weights": "empty.safetensors"}
    seeing = {"dataset": "given", "models": ["net"], "images": "the data/stimuli"}
    with pytest.raises(InputError, match=r"`network` extra|cannot be read"):
        run_jobs({"datasets": {"given": config["datasets"]["given"]}, "models": {"net": network}, "rsa": {"a": seeing}})

    dead = {kind.__name__: dead_options(kind, reads) for kind in DOCUMENTED}
    # Only the Snakefile reads `gpu`, and a preset acts while the options are read. Both have tests of their own.
    assert {name: options for name, options in dead.items() if options} == {"Config": {"gpu"}, "CNNDecoder": {"preset"}}


def test_an_option_that_nothing_reads_counts_as_dead_whatever_its_name(reads, rng):
    class Wider(LDADecoder):
        kind: Literal["wider"] = "wider"
        radius: float = 3  # A name that other classes use.

    sample = Sample.from_arrays(rng.normal(size=(12, 5)), np.arange(12) % 2, np.arange(12) // 4)
    Trained.on(sample, Wider())
    assert "radius" in dead_options(Wider, reads)
    assert "voxels" not in dead_options(Wider, reads)


@pytest.mark.parametrize("kind", DOCUMENTED, ids=lambda kind: kind.__name__)
def test_every_option_is_described(kind):
    for name in kind.model_fields:
        assert name in ("kind", "format") or descriptions(kind)[name].endswith("."), name


@pytest.mark.parametrize("generator", [config_reference, api_reference], ids=["config", "api"])
def test_the_generated_pages_are_up_to_date(generator):
    for path, text in generator.pages().items():
        assert path.read_text() == text, f"Run {generator.__file__}"


@pytest.mark.parametrize("path", [ROOT / "config.yaml", *(ROOT / "resources/studies").iterdir()], ids=lambda p: p.stem)
def test_the_schema_and_the_loader_agree_on_the_ready_studies(path):
    config = yaml.safe_load(path.read_text())
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())
    jsonschema.validate(config, schema)
    next(iter(config["datasets"].values()))["subject"] = "01"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config, schema)
    with pytest.raises(InputError, match="Did you mean 'subjects'"):
        load_config(config)
