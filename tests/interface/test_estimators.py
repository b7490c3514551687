import inspect
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from nilearn.decoding import SearchLight
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import api_reference
import voxlens
from samples import texture
from voxlens.models import bow, hmax
from voxlens.study.config import model_settings

LINEAR = [voxlens.SVM, voxlens.LDA, voxlens.Logistic]
LABELS, RUNS = np.arange(48) % 3, np.arange(48) // 12


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classifier", LINEAR)
def test_linear_decoders_pass_scikit_learns_checks(classifier):
    statuses = [check["status"] for check in check_estimator(classifier())]
    assert statuses.count("passed") > 40
    assert set(statuses) <= {"passed", "skipped"}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svm_is_the_pipeline_that_it_stands_for(rng, classes):
    labels = np.array([10, 2, 33])[np.arange(48) % classes]
    responses = 100 + rng.uniform(1, 9, 40) * (rng.normal(size=(48, 40)) + 0.4 * rng.normal(size=(34, 40))[labels])
    ours = voxlens.SVM(voxels=10, c=0.1).fit(responses[:36], labels[:36])
    peer = make_pipeline(StandardScaler(), SelectKBest(k=10), LinearSVC(C=0.1, tol=1e-9, max_iter=100_000))
    expected = peer.fit(responses[:36], labels[:36]).decision_function(responses[36:])
    assert_allclose(ours.decision_function(responses[36:]), expected * (2 if classes == 2 else 1), atol=5e-3)
    assert_array_equal(ours.predict(responses[36:]), peer.predict(responses[36:]))
    by_hand = np.squeeze(responses @ ours.coef_.T + ours.intercept_)
    assert_allclose(by_hand, ours.decision_function(responses), atol=1e-4)


@pytest.mark.parametrize("classifier", LINEAR)
def test_a_grid_search_finds_that_a_focal_signal_needs_few_voxels(rng, classifier):
    responses = rng.normal(size=(48, 1500))
    responses[:, :3] += 3 * np.eye(3)[LABELS]
    search = GridSearchCV(classifier(), {"voxels": np.array([3, 1500])}, cv=LeaveOneGroupOut(), error_score="raise")
    search.fit(responses, LABELS, groups=RUNS)
    assert (search.best_params_, search.best_score_ > 0.85) == ({"voxels": 3}, True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classifier", LINEAR)
def test_nilearns_searchlight_finds_the_planted_end(rng, classifier):
    volumes = rng.normal(size=(8, 2, 1, 48))
    volumes[:2] += 2 * rng.normal(size=(2, 2, 1, 3))[..., LABELS]
    mask = nib.Nifti1Image(np.ones((8, 2, 1), np.uint8), np.eye(4))
    light = SearchLight(mask, radius=1.5, estimator=classifier(), cv=LeaveOneGroupOut())
    scores = light.fit(nib.Nifti1Image(volumes, np.eye(4)), LABELS, groups=RUNS).scores_
    alone = cross_val_score(classifier(), volumes[:2].reshape(4, 48).T, LABELS, groups=RUNS, cv=LeaveOneGroupOut())
    assert scores[0, 0, 0] == pytest.approx(alone.mean())
    assert scores[0].min() > 0.8 > 0.6 > scores[4:].max()


def test_a_network_takes_volumes_or_columns_with_a_mask(rng):
    volumes = rng.normal(size=(48, 4, 4, 2)) + 1.5 * rng.normal(size=(3, 4, 4, 2))[LABELS]
    network = voxlens.CNN(preset="compact", steps=30, patience=0, learning_rate=0.005)
    assert network.decoder().filters == (8,)
    scores = network.fit(volumes[:36], LABELS[:36]).decision_function(volumes[36:])
    assert (scores.argmax(axis=1) == LABELS[36:]).mean() > 0.9
    flat = clone(network).set_params(mask=np.ones((4, 4, 2))).fit(volumes[:36].reshape(36, -1), LABELS[:36])
    assert_allclose(flat.decision_function(volumes[36:].reshape(12, -1)), scores, atol=1e-5)
    with pytest.raises(voxlens.InputError, match="needs voxels with positions"):
        network.fit(volumes.reshape(48, -1), LABELS)


def test_a_bad_parameter_is_named():
    with pytest.raises(voxlens.InputError, match=r"SVM\.select: 'anva' is not an option. Did you mean 'anova'"):
        voxlens.SVM(select="anva").fit(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(TypeError, match="'C'"):
        voxlens.SVM(C=1)


@pytest.mark.parametrize(
    ("transformer", "module", "options"),
    [
        (voxlens.HMAX, hmax, {"prototypes": 12, "size": 64, "prototype_sizes": [2, 4]}),
        (voxlens.BagOfWords, bow, {"words": 10, "size": 64, "sizes": [4], "step": 4}),
    ],
)
def test_image_models_give_the_workflows_features_from_arrays_files_or_a_folder(tmp_path, transformer, module, options):
    arrays, files = [texture(seed) for seed in range(5)], [tmp_path / f"{number}.png" for number in range(5)]
    for array, file in zip(arrays, files):
        Image.fromarray(array).save(file)
    settings = model_settings(module.__name__.rpartition(".")[2], **options)
    extract = module.extractor(settings, module.learn(files[:3], settings, 0))
    expected = [extract(file).values for file in files]
    assert_allclose(transformer(**options).fit(files[:3]).transform(tmp_path), expected, atol=1e-6)
    pipeline = make_pipeline(clone(transformer(**options)))
    assert_allclose(
        pipeline.fit(np.array(arrays[:3])).transform([array / 255 for array in arrays]), expected, atol=1e-5
    )


def test_importing_voxlens_loads_nothing_heavy():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, voxlens; print(*sys.modules)"], text=True)
    assert not {"numpy", "pandas", "pydantic", "scipy", "sklearn"} & set(loaded.split())


@pytest.mark.parametrize("name", voxlens.HOMES)
def test_each_public_name_documents_all_its_arguments(name):
    thing = getattr(voxlens, name)
    assert name in voxlens.__all__
    assert api_reference.sections(thing)[0]
    if inspect.isfunction(thing) or hasattr(thing, "get_params"):
        for function in (
            thing,
            *(getattr(thing, method) for method in api_reference.METHODS if hasattr(thing, method)),
        ):
            terms = api_reference.sections(function)[1]["Parameters"]
            arguments = [argument for argument in inspect.signature(function).parameters if argument != "self"]
            assert [term.split()[0].lstrip("*") for term in terms] == arguments
