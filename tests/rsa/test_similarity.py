"""Similarities, ceilings and the bootstrap, against rsatoolbox."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rsatoolbox.inference import boot_noise_ceiling, eval_dual_bootstrap
from rsatoolbox.model import ModelFixed
from rsatoolbox.rdm import RDMs, compare
from scipy.spatial.distance import pdist, squareform

from voxlens.files.matrices import read_rdm
from voxlens.rsa import comparisons
from voxlens.rsa.bootstrap import Evaluation
from voxlens.rsa.ceiling import across_subjects
from voxlens.rsa.design import Design
from voxlens.rsa.person import Person
from voxlens.rsa.similarity import MEASURES
from voxlens.stats.contrasts import contrast

THEIRS = {
    "pearson": "corr",
    "spearman": "spearman",
    "kendall": "tau-a",
    "whitened": "corr_cov",
    "whitened_cosine": "cosine_cov",
}
UNTESTED = comparisons.Leading("pearson", {}, {})
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(params=["simulated", "IT"])
def rdms(request, rng):
    """Brains and models, one of which has ties."""
    if request.param == "simulated":
        features = rng.normal(size=(20, 5))
        brains = [pdist(features + rng.normal(size=(20, 5))) for _ in range(8)]
        return np.array(brains), np.array([pdist(features[:, :3]), pdist(features[:, 3:] > 0, "hamming")])
    folder = request.getfixturevalue("real") / "objects92"
    brains = [read_rdm(path) for path in sorted(folder.glob("brain15/*_IT.tsv"))]
    models = [read_rdm(folder / f"models/{name}.tsv") for name in ("hmax", "animacy")]
    return tuple(np.array([rdm.pairs(brains[0].stimuli) for rdm in kind]) for kind in (brains, models))


@pytest.mark.parametrize("measure", MEASURES)
def test_similarities_and_ceilings_equal_rsatoolboxs(rdms, measure):
    brains, models = rdms
    found = Evaluation.of(brains, models[None], MEASURES[measure], draws=0, seed=0)
    assert_allclose(found.observed[:, :2], compare(RDMs(brains), RDMs(models), THEIRS[measure]), atol=1e-6)
    expected = boot_noise_ceiling(RDMs(brains), THEIRS[measure])
    assert_allclose([found.observed[:, 2].mean(), found.upper.mean()], expected, atol=1e-5)


@pytest.mark.parametrize("rdms", ["simulated"], indirect=True)
def test_standard_errors_agree_with_rsatoolboxs_corrected_bootstrap(rdms):
    brains, models = rdms
    np.random.seed(0)  # noqa: NPY002
    fixed = [ModelFixed(str(number), rdm) for number, rdm in enumerate(models)]
    theirs = eval_dual_bootstrap(fixed, RDMs(brains), "corr", k_pattern=1, k_rdm=1, N=120)
    ours = Evaluation.of(brains, models[None], MEASURES["pearson"], draws=1000, seed=0)
    variances = [ours.variances(weights)[0] for weights in ({0: 1}, {1: 1}, {0: 1, 1: -1})]
    assert_allclose(np.sqrt(variances), np.sqrt([*theirs.model_var, *theirs.diff_var]), rtol=0.25)
    assert ours.freedom == theirs.dof


def member(features, rng, kept=slice(None), runs=None, **models):
    names = np.array([f"s{number:02}" for number in range(len(features))])[kept]
    design = Design({name: squareform(squareform(rdm)[kept][:, kept]) for name, rdm in models.items()}, runs)
    rdms = np.array([pdist((features + rng.normal(size=features.shape))[kept]), np.full(design.pairs, np.nan)])
    return comparisons.Member(Person.of(rdms, list(names), design), ["found", "absent"])


def test_the_better_model_wins_on_the_stimuli_that_all_have(rng):
    features = rng.normal(size=(24, 5))
    models = {"true": pdist(features), "other": pdist(rng.normal(size=(24, 5)))}
    people = {str(n): member(features, rng, slice(n == 0, None), **models) for n in range(8)}
    tables = comparisons.compare(people, ["pearson"], 200, 0, UNTESTED).tables
    true, other = tables["similarity_group"].to_dict("records")
    assert true["pfwe"] < 0.05 < other["pfwe"]
    assert other["pfwe_ceiling"] < 0.05 < true["pfwe_ceiling"]
    assert tables["model_comparisons"]["pfwe"].item() < 0.05
    shared = squareform(squareform(people["1"].person.rdms[0])[1:, 1:])
    assert tables["similarity"]["similarity"][1] == pytest.approx(np.corrcoef(shared, pdist(features[1:]))[0, 1])


def test_runs_that_all_people_share_do_not_lift_the_ceiling_above_the_true_model(rng):
    features, runs = rng.normal(size=(24, 30)), np.eye(4)[np.arange(24) // 6]
    models = {"true": pdist(features), "runs": pdist(np.hstack([rng.normal(size=(24, 30)), 9 * runs]))}
    rdms = [pdist(features + runs @ rng.normal(size=(4, 30)) + rng.normal(size=(24, 30)))[None] for _ in range(8)]
    people = [Person.of(rdm, list(map(str, range(24))), Design(models, runs)) for rdm in rdms]
    members = {str(number): comparisons.Member(person, ["found"]) for number, person in enumerate(people)}
    true, other = comparisons.compare(members, ["pearson"], 100, 0, UNTESTED).tables["similarity_group"].itertuples()
    assert true.mean > true.ceiling_lower
    assert true.p < 0.05 < other.p
    lower, upper = across_subjects(rdms, [person.design.membership for person in people])[:, 0]
    within = people[0].design.membership.within_blocks(models["true"])
    explained = np.mean([np.corrcoef(rdm[0], within)[0, 1] ** 2 for rdm in rdms])
    assert lower < explained < upper


def test_a_models_luck_with_the_stimuli_is_no_difference_between_regions(rng):
    def differs(planted):
        geometries, model = rng.normal(size=(2, 20, 5)), rng.normal(size=(20, 5))
        design = Design({"model": pdist(geometries[0] if planted else model)})
        members = {}
        for number in range(10):
            rdms = np.array([pdist(each + 0.3 * rng.normal(size=each.shape)) for each in geometries])
            members[str(number)] = comparisons.Member(Person.of(rdms, list(map(str, range(20))), design), ["a", "b"])
        found = comparisons.compare(members, ["pearson"], 40, 0, UNTESTED)
        effects = found.tables["similarity"].assign(effect=lambda rows: rows["similarity"], shared=0.0)
        both = (effects.assign(resampled=list(found.resampled)), effects)
        return [contrast(each, "region", ["a", "b"], None, 0)["p"][0] <= 0.05 for each in both]

    with_stimuli, people_only = np.mean([differs(False) for _ in range(20)], axis=0)
    assert with_stimuli <= 0.1 < 0.5 < people_only
    assert all(differs(True))
