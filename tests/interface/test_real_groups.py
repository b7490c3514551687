"""Real groups, each in a few lines of a notebook. The references are those of docs/real-studies.md."""

import numpy as np
import pandas as pd
import pytest

import voxlens

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def by_subject(folder, ending):
    return {path.name[4:6]: path for path in sorted(folder.glob(f"sub-*{ending}"))}


def test_six_animals_are_decoded_in_each_persons_own_regions(real):
    trials = pd.read_table(real / "animals6/trials.tsv")
    regions = {name: real / f"animals6/sub-{{subject}}_{name}.nii.gz" for name in ("EV", "VT")}
    found = voxlens.decode(
        by_subject(real / "animals6", "tmaps.nii.gz"), trials["stimulus"], trials["run"], regions=regions
    )
    assert found.group["mean"].tolist() == pytest.approx([0.833, 0.677], abs=0.001)
    assert (found.group["pfwe"] < 0.05).all()


def test_animacy_explains_it_and_not_early_cortex_in_fifteen_brains(real):
    def read(path):
        return pd.read_table(path, index_col=0)

    folder = real / "objects92"
    people = by_subject(folder / "brain15", "_IT.tsv")
    rdms = {who: {area: read(folder / f"brain15/sub-{who}_{area}.tsv") for area in ("EVC", "IT")} for who in people}
    models = {name: read(folder / f"models/{name}.tsv") for name in ("hmax", "animacy")}
    found = voxlens.compare_models(rdms=rdms, models=models, draws=200)
    animacy = found.partition_group.query("model == 'animacy'").set_index("region")
    assert animacy["unique_pfwe"]["IT"] < 0.05
    assert animacy["partial"]["IT"] > 3 * animacy["partial"]["EVC"]


def test_transitivity_explains_unique_variance_in_the_actions_study(real):
    folder = real / "actions"
    people = by_subject(folder / "brain", "_LO.npy")
    rdms = {who: {"LO": np.load(path)} for who, path in people.items()}
    models = {name: np.load(folder / f"models/{name}.npy") for name in ("transitivity", "sociality", "motion")}
    found = voxlens.compare_models(rdms=rdms, models=models, regression="rank", similarity="spearman", draws=100)
    assert found.partition_group.set_index("model").loc["transitivity", "unique_pfwe"] < 0.05


def test_pain_is_decoded_in_a_new_persons_searchlights(real):
    trials = pd.read_table(real / "pain/trials.tsv")
    options = {"split": "subjects", "searchlight": True, "radius": 8, "permutations": 19}
    found = voxlens.decode(by_subject(real / "pain", "betas.nii.gz"), trials["stimulus"], trials["run"], **options)
    assert np.nanmax(found.maps["auto_subjects_accuracy"].get_fdata()) > 0.55
    assert found.clusters["voxels"].sum() > 500
