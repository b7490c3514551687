import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpu
from samples import SHAPE, assert_same_results, page_text, run_jobs, save_image, write_study
from voxlens import cards, errors
from voxlens.datasets.dataset import Dataset
from voxlens.decoding.checkpoints import Checkpoints
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.networks import architecture, devices, folded, fused, network, repeatable, stepping, training
from voxlens.decoding.networks.architecture import binary_loss, build
from voxlens.decoding.networks.grids import InputGrid
from voxlens.decoding.saved import Trained, apply_decoder
from voxlens.decoding.splits import make_split
from voxlens.errors import InputError
from voxlens.spaces.grid import Grid
from voxlens.spaces.loading import as_space
from voxlens.spaces.volume import Volume
from voxlens.study.config import decoder_settings
from voxlens.study.provenance import read_code


def small(**options):
    return decoder_settings(
        "cnn", **{"preset": "compact", "steps": 40, "patience": 0, "learning_rate": 0.005} | options
    )


def test_the_papers_networks_have_its_shapes_and_weights():
    flat = build((51, 61), 12, decoder_settings("cnn"))
    assert (flat.layers[4].output.shape[1:], flat.count_params()) == ((25, 30, 32), 3_460_809)
    assert build((51, 61, 23), 12, decoder_settings("cnn", dimensions=3)).count_params() == 7_005_705
    assert (
        sum("conv" in layer.name for layer in build((51, 61), 12, decoder_settings("cnn", preset="deep")).layers) == 8
    )


@pytest.mark.parametrize("shape", [(7, 6, 5), (9, 4, 1), (1, 6, 5), (7, 6)])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_fast_layers_equal_keras_own_on_any_grid(rng, shape, device):
    settings = decoder_settings("cnn", filters=[3, 4, 5], kernels=[5, 2, 3], dense=6)
    plain, fast = build(shape, 4, settings), build(shape, 4, settings, device=device)
    fast.set_weights(plain.get_weights())
    grids = rng.normal(size=(2, *shape, 1)).astype(np.float32)
    assert_allclose(fast.predict_on_batch(grids), plain.predict_on_batch(grids), atol=1e-5)


@pytest.mark.parametrize("shape", [(9, 7, 5), (9, 7)])
def test_the_pooling_for_gpus_learns_as_that_for_cpus_does(rng, shape):
    settings = decoder_settings("cnn", filters=[3, 4], kernels=[3, 3], convolutions=[1, 1], dropout=0, dense=0)
    plain, ours = build(shape, 4, settings, device="cpu"), build(shape, 4, settings, device="gpu")
    start = [rng.normal(size=weights.shape) for weights in plain.get_weights()]
    grids = rng.normal(size=(4, *shape, 1)).astype(np.float32)
    grids[:, :5] = 0  # Outside a brain, all values of a window tie.
    for model in (plain, ours):
        model.set_weights(start)
        model.compile(keras.optimizers.SGD(0.01), "mse")
        model.train_on_batch(grids, np.eye(4))
    assert np.abs(plain.get_weights()[0] - start[0]).max() > 1
    for found, expected in zip(ours.get_weights(), plain.get_weights()):
        assert_allclose(found, expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(("shape", "axis"), [((5, 4, 3), 3), ((5, 4, 1), 3), ((1, 4, 3), 1)])
def test_the_2d_input_is_the_mean_along_z_or_the_single_slice(rng, shape, axis):
    mask, volumes = rng.random(shape) < 0.7, rng.normal(size=(2, *shape))
    assert_allclose(InputGrid(as_space(mask), 2)(volumes[:, mask])[..., 0], (volumes * mask).mean(axis=axis), atol=1e-6)


def test_the_binary_loss_is_taken_of_the_softmax():
    loss = binary_loss(np.float32([[1, 0, 0]]), np.log(np.float32([[0.5, 0.25, 0.25]])))
    assert float(loss[0]) == pytest.approx(-np.log(0.5 * 0.75 * 0.75))


@pytest.mark.parametrize(
    "options",
    [
        {"dimensions": 2, "loss": "binary", "initialisations": 2},
        {"patience": 20},
        {"preset": "shallow", "centre": False},
        {"dimensions": 2, "precision": "bfloat16"},
    ],
    ids=["2d", "3d with early stopping", "shallow", "bfloat16"],
)
def test_a_network_learns_a_real_signal_and_not_noise(simulate, options):
    def accuracy(sample):
        return (
            cross_validate(sample, make_split("runs", sample.trials), small(**options)).predictions["rank"] == 1
        ).mean()

    assert accuracy(simulate(1.5)) > 0.8
    assert accuracy(simulate(0)) < 0.42


@pytest.mark.parametrize("dimensions", [2, 3])
def test_our_steps_on_packed_trials_equal_keras_own_on_their_grids(rng, dimensions):
    mask, options = rng.random(SHAPE) < 0.4, small(dimensions=dimensions, dropout=0, dense_dropout=0, noise=0)
    responses, labels = rng.standard_normal((50, mask.sum()), np.float32), np.arange(50) % 4
    trainer = training.Trainer(as_space(mask), 4, options)
    plain = build(trainer.grid.shape, 4, options)
    plain.set_weights(trainer.model.get_weights())
    plain.compile(keras.optimizers.RMSprop(0.005, 0.85), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    for rows in rng.integers(50, size=(3, 32)):
        loss = trainer.step(trainer.on_device(responses, labels), keras.ops.convert_to_tensor(rows))
        plain.reset_metrics()
        assert float(loss) == pytest.approx(plain.train_on_batch(trainer.grid(responses[rows]), labels[rows]), rel=1e-4)
    assert_allclose(trainer.model.get_weights()[0], plain.get_weights()[0], atol=1e-4)


def test_a_training_that_diverges_is_refused(simulate):
    sample = simulate(1)
    with pytest.raises(InputError, match="Lower `learning_rate`"):
        cross_validate(sample, make_split("runs", sample.trials), small(learning_rate=1e30, steps=3))


def test_the_gpu_benchmark_has_the_papers_network_and_needs_only_keras():
    assert vars(gpu.PAPER) == {name: getattr(decoder_settings("cnn"), name) for name in vars(gpu.PAPER)}
    modules = (gpu, architecture, cards, devices, errors, folded, fused, repeatable, stepping)
    for module in modules:
        names = read_code(Path(module.__file__).read_bytes()).imports
        foreign = {name.split(".")[0] for name in names} - sys.stdlib_module_names
        assert foreign <= {"keras", "numpy", "torch", "jax", "tensorflow", "voxlens"}
        ours = [name for name in names if name.startswith("voxlens")]
        assert all(name.startswith(("voxlens.types", *(each.__name__ for each in modules))) for name in ours)


def test_splitting_a_batch_changes_no_weight(simulate, monkeypatch):
    sample, weights = simulate(1), []
    for budget in (10**9, 35_000):
        monkeypatch.setattr(network, "ACTIVATION_BYTES", budget)
        trainer = training.Trainer(sample.space, 4, small(dropout=0, dense_dropout=0, noise=0))
        trainer.restart(0)
        for _ in range(2):
            trainer.step(trainer.on_device(sample.responses, sample.labels), keras.ops.arange(32))
        weights.append(trainer.model.get_weights()[0])
    assert trainer.network.chunk == 8
    assert_allclose(*weights, atol=1e-4)


def test_changing_the_test_fold_changes_no_weight(simulate):
    sample, weights = simulate(0.5), []
    fold, trainer = (
        make_split("runs", sample.trials).folds[0],
        training.Trainer(sample.space, 4, small(patience=20, steps=100)),
    )
    for test, label in ((sample.responses[fold.test], 0), (100 * sample.responses[:16] + 1, 1)):
        labels = sample.labels.copy()
        labels[fold.test] = label
        trainer.train(sample.responses[fold.train], test, labels, fold, seed=1)
        weights.append(np.concatenate([layer.ravel() for layer in trainer.model.get_weights()]))
    assert_array_equal(*weights)


@pytest.mark.parametrize("options", [{"snapshots": 2, "steps": 60}, {"patience": 100, "steps": 60}])
def test_a_killed_training_resumes_to_the_same_result(simulate, tmp_path, monkeypatch, options):
    sample, settings, steps, real_step = simulate(0.3, runs=2), small(**options), [], training.Trainer.step
    split = make_split("runs", sample.trials)
    whole = cross_validate(sample, split, settings)

    def dying_step(*arguments):
        steps.append(None)
        if len(steps) == 90:
            raise KeyboardInterrupt
        return real_step(*arguments)

    monkeypatch.setattr(training.Trainer, "step", dying_step)
    with pytest.raises(KeyboardInterrupt):
        cross_validate(sample, split, settings, checkpoints=Checkpoints(tmp_path, "key", seconds=0))
    assert Checkpoints(tmp_path, "other settings").load("current") is None
    keras.utils.set_random_seed(99)  # As in a new process.
    resumed = cross_validate(sample, split, settings, checkpoints=Checkpoints(tmp_path, "key"))
    assert len(steps) == 121
    assert resumed.predictions.equals(whole.predictions)
    assert resumed.curve == whole.curve


@pytest.mark.parametrize(
    "settings",
    [decoder_settings("svm", components=20), small(steps=80), small(preset="shallow")],
    ids=["svm", "cnn", "shallow"],
)
def test_a_saved_decoder_maps_the_planted_voxels_and_reads_new_scans(simulate, tmp_path, settings):
    sample = simulate(runs=10)
    planted = np.zeros((4, 6, 5, 4))
    planted[0, :2, :2], planted[1, :2, 2:4], planted[2, 4:, :2], planted[3, 4:, 2:4] = 1, 1, 1, 1
    planted = planted.reshape(4, -1)
    sample.responses[:] += 2 * planted[sample.labels]
    train = replace(sample, responses=sample.responses[:128], trials=sample.trials[:128])
    (trained := Trained.on(train, settings)).save(tmp_path / "decoder.npz")
    maps = trained.maps(train)
    assert planted[range(4), maps.argmax(axis=1)].all()

    flip = np.array([[-1, 0, 0, 5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])
    flipped = sample.responses[128:].reshape(-1, 6, 20)[:, ::-1].reshape(32, -1)
    scans = Dataset(flipped, sample.trials[128:], Volume.on(Grid((6, 5, 4), flip)))
    assert (
        np.mean(apply_decoder(tmp_path / "decoder.npz", scans)["predicted"].to_numpy() == sample.trials["label"][128:])
        > 0.9
    )
    unplaced = Dataset(sample.responses[128:], scans.trials, Volume.on(Grid((6, 5, 4), np.diag([3, 3, 6, 1]), 0)))
    assert apply_decoder(tmp_path / "decoder.npz", unplaced).equals(apply_decoder(tmp_path / "decoder.npz", scans))
    with pytest.raises(InputError, match="scans in its space"):
        apply_decoder(
            tmp_path / "decoder.npz", replace(scans, space=Volume.on(Grid((6, 5, 4), flip + 3 * np.eye(4, k=3))))
        )


def test_a_training_that_is_split_by_fold_gives_the_same_tables(here):
    config = write_study(here, ["01"]) | {"models": {}, "rsa": {}}
    config["decoders"]["lda"] = {"kind": "cnn", "preset": "compact", "steps": 3, "initialisations": 2, "centre": True}
    config["decoding"]["category"]["regions"] = {"half": save_image("half.nii", np.uint8(np.indices(SHAPE)[0] < 3))}
    run_jobs(config)
    split = run_jobs(config | {"output": "split", "job_hours": 1e-4})
    assert sum(job.name.startswith("train_folds") for job in split.jobs) == 3
    assert_same_results("results", "split", tolerance=0)
    for output in ("results", "split"):
        assert "Networks were trained on the CPU with" in page_text(f"{output}/report.html")
