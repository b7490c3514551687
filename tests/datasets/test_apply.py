"""`voxlens apply` opens what a dataset or a model opens."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.io import savemat

from samples import AFFINE, SHAPE, run_jobs, save_image, write_subject
from voxlens.cli import main
from voxlens.files.storage import load_table


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Return a folder with decoders of a volume and of an array, and an encoding model; and new betas and trials."""
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        np.save("flat.npy", write_subject(".", "01")[0].reshape(-1, 24))
        np.save("features.npy", np.random.default_rng(0).normal(size=(24, 3)))
        Path("names.csv").write_text("\n".join(map(str, range(24))))
        pd.DataFrame({"run": 1, "stimulus": range(24)}).to_csv("many.csv", index=False)
        files = {"subjects": ["01"], "trials": "sub-01_trials.tsv"}
        saving = {"decoders": ["ridge"], "splits": ["runs"], "permutations": 0, "save": True}
        run_jobs(
            {
                "datasets": {
                    "volume": {"format": "nifti", "betas": "sub-01_betas.nii.gz", **files},
                    "array": {"format": "array", "betas": "flat.npy", **files},
                    "many": {"format": "array", "betas": "flat.npy", **files, "trials": "many.csv"},
                },
                "models": {"f": {"kind": "features", "path": "features.npy", "names": "names.csv"}},
                "decoding": {name: {"dataset": name, **saving} for name in ("volume", "array")},
                "encoding": {"e": {"dataset": "many", "models": ["f"], "draws": 0, "folds": 2, "save": True}},
            }
        )
        return folder / "results", *write_subject(".", "02")


def apply(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["voxlens", "apply", *map(str, arguments)])
    main()


def hdf5(path, **variables):
    with h5py.File(path, "w") as file:
        file.update(variables)


def one_file_per_trial(path, betas):
    files = [save_image(f"{trial}.nii", volume, AFFINE) for trial, volume in enumerate(np.moveaxis(betas, 3, 0))]
    pd.DataFrame({"File": files}).to_csv(path, index=False)


def described(path, betas):
    hdf5("day2.hdf5", betasmd=betas)
    pd.DataFrame({"run": 1, "stimulus": range(24)}).to_csv("day2.csv", index=False)
    entry = {"format": "glmsingle", "subjects": ["02"], "path": "day2.hdf5", "trials": "day2.csv"}
    Path(path).write_text(yaml.safe_dump({"datasets": {"d": entry | {"reference": save_image("r.nii", betas)}}}))


WAYS = {
    ("volume", "glmsingle.hdf5"): lambda path, betas: hdf5(path, betasmd=betas, R2=betas[..., 0]),
    ("volume", "glmsingle.mat"): lambda path, betas: hdf5(path, modelmd=betas.T),
    ("volume", "octave.mat"): lambda path, betas: savemat(path, {"modelmd": betas, "R2": betas[..., 0]}),
    ("volume", "files.csv"): one_file_per_trial,
    ("volume", "stack.npy"): lambda path, betas: np.save(path, np.moveaxis(betas, 3, 0)),
    ("volume", "study.yaml"): described,
    ("array", "rows.mat"): lambda path, betas: savemat(path, {"x": betas.reshape(-1, 24).T}),
    ("array", "columns.npz"): lambda path, betas: np.savez(path, x=betas.reshape(-1, 24)),
    ("array", "voxels.hdf5"): lambda path, betas: hdf5(path, betasmd=betas.reshape(-1, 1, 1, 24), R2=betas[..., 0]),
    ("array", "indexed.csv"): lambda path, betas: pd.DataFrame(betas.reshape(-1, 24).T).reset_index().to_csv(path),
}


@pytest.mark.parametrize(("decoder", "path"), WAYS)
def test_every_format_gives_the_true_classes(trained, here, monkeypatch, decoder, path):
    results, betas, trials = trained
    WAYS[decoder, path](path, betas)
    apply(monkeypatch, results / f"decoding/{decoder}/sub-01/ridge.npz", path, "classes.tsv")
    assert load_table("classes.tsv")["predicted"].tolist() == trials["category"].tolist()


def test_what_is_unclear_names_the_option_that_settles_it(trained, here, monkeypatch):
    results, betas, _ = trained
    savemat("two.mat", {"x": betas.reshape(-1, 24), "y": -betas.reshape(-1, 24)})
    with pytest.raises(SystemExit, match="name it as `variable`"):
        apply(monkeypatch, results / "decoding/array/sub-01/ridge.npz", "two.mat", "classes.tsv")
    apply(monkeypatch, results / "decoding/array/sub-01/ridge.npz", "two.mat", "classes.tsv", "--variable", "x")
    hdf5("other.hdf5", betasmd=betas[1:])
    with pytest.raises(SystemExit, match=f"decoder's data of .{SHAPE[0]}, .* with its `reference`"):
        apply(monkeypatch, results / "decoding/volume/sub-01/ridge.npz", "other.hdf5", "other.tsv")


def test_an_encoding_model_takes_features_in_any_of_a_models_formats(trained, here, monkeypatch, rng):
    features = rng.normal(size=(2, 3))
    Path("names.txt").write_text("a\nb\n")
    np.savetxt("bare.csv", features, delimiter=",")
    np.savez("named.npz", stimuli=["a", "b"], layer=features)
    hdf5("named.h5", **{"stimuli": ["a", "b"], "net/layer": features})
    hdf5("bare.h5", layer=features)
    for number, path in enumerate(["bare.csv", "named.npz", "named.h5", "bare.h5"]):
        names = ["--names", "names.txt"] if path.startswith("bare") else []
        apply(monkeypatch, trained[0] / "encoding/e/sub-01/model.npz", path, f"{number}.npy", *names)
        assert load_table(f"{number}_stimuli.tsv")["stimulus"].tolist() == ["a", "b"]
        np.testing.assert_allclose(np.load(f"{number}.npy"), np.load("0.npy"), atol=1e-5)
