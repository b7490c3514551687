import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

import voxlens
from samples import STIMULI, write_study
from voxlens.decoding.steps.search_accuracy import SearchAccuracy
from voxlens.errors import InputError
from voxlens.study.options import ContrastOptions
from voxlens.study.people import People
from voxlens.study.steps.extract_features import ExtractFeatures
from voxlens.study.study import Study


@pytest.fixture
def config(here):
    return write_study(here, ["01", "02", "03"])


def problems(config):
    with pytest.raises(InputError) as caught:
        Study(config).check()
    return str(caught.value).splitlines()


def test_all_problems_are_listed_together_and_each_once(config):
    Study(config).check()
    Path("the data/sub-02_betas.nii.gz").unlink()
    (trials := Path("the data/sub-03_trials.tsv")).write_text(trials.read_text().rsplit("\n", 2)[0])
    Path("the data/stimuli/NA.png").unlink()
    Image.new("L", (40, 40)).save("the data/photos/black.png")
    config["decoding"]["category"]["target"] = "categroy"
    causes = [
        "sub-02_betas.nii.gz is missing",
        "has 23 rows",
        "Did you mean 'category'",
        "black.png is blank",
        "no image for stimulus NA",
    ]
    for problem, cause in zip(problems(config), causes, strict=True):
        assert cause in problem


def test_a_dictionary_of_the_stimuli_is_refused_even_resized_and_renamed(config):
    with Image.open("the data/stimuli/img2.png") as image:
        image.resize((100, 100)).save("the data/photos/holiday.jpg", quality=95)
    assert "holiday.jpg are also stimuli" in problems(config)[0]
    config["models"]["bow"]["dictionary_images"] = "the data"
    assert len(problems(config)) == 2


def test_two_images_of_one_name_are_refused(config):
    shutil.copy("the data/stimuli/img2.png", "the data/stimuli/img2.JPG")
    assert "img2 more than once" in problems(config)[0]


def test_an_input_where_results_go_is_refused(config):
    shutil.copytree("the data/stimuli", "results/rsa/vision/pictures")
    config["rsa"]["vision"]["images"] = "results/rsa/vision/pictures"
    assert "lies where this study writes" in " ".join(problems(config))


def test_no_fault_of_an_excluded_stimulus_counts(config):
    Image.new("L", (40, 40)).save("the data/stimuli/img2.png")
    Path("the data/stimuli/never shown.png").write_text("not an image")
    rows = "".join(f"{name}\t{len(name)}\t{ord(name[-1])}\t{name.count('0')}\n" for name in STIMULI if name != "img2")
    Path("labels.tsv").write_text("stimulus\tlength\tend\tzeros\n" + rows)
    Path("features.tsv").write_text("stimulus\ta\tb\tc\n" + rows + "img2\tn/a\t?\t1\nunseen\t\t\t1\n")
    config["datasets"]["main"]["labels"], config["decoding"] = "labels.tsv", {}
    config["models"]["rated"] = {"kind": "features", "path": "features.tsv"}
    config["rsa"]["vision"]["models"].append("rated")
    assert len(problems(config)) >= 3
    config["rsa"]["vision"]["exclude"] = ["img2", "never shown"]
    Study(config).check()


def test_more_stimuli_than_the_limit_can_be_cut_to_fewer(config, rng):
    names = STIMULI + [f"other{number}" for number in range(2100)]
    np.save("many.npy", rng.random(len(names) * (len(names) - 1) // 2))
    Path("many.txt").write_text("\n".join(names))
    for name in names[8:]:
        Path(f"the data/stimuli/{name}.png").touch()
    config["models"]["rated"] = {"kind": "rdm", "path": "many.npy"}
    config["rsa"]["vision"]["models"].append("rated")
    config["datasets"]["given"] = {"format": "rdm", "subjects": ["01"], "regions": ["IT"], "path": "many.npy"}
    config["rsa"]["cut"] = {"dataset": "given", "models": ["rated"], "exclude": names[30:]}
    (study := Study(config)).check()
    assert [len(ExtractFeatures.plan(study.vision, key).step.images) for key in study.vision.features] == [8, 8]
    del config["rsa"]["cut"]["exclude"]
    assert "2,108 stimuli; the limit is 2,000" in problems(config)[0]


def test_two_columns_of_one_name_matter_only_if_it_is_used(config):
    trials = pd.read_csv(path := "the data/sub-01_trials.tsv", sep="\t", keep_default_na=False)
    trials.assign(feedback="a", Feedback="b").to_csv(path, sep="\t", index=False)
    Study(config).check()
    config["decoding"]["category"]["target"] = "feedback"
    assert "Two columns have that name" in problems(config)[0]


def test_one_rdm_for_several_subjects_is_refused(here, rng):
    savemat("one.mat", {"rdm": rng.random(28), "stimuli": np.array(STIMULI, object)})
    dataset = {"format": "rdm", "subjects": ["01", "02"], "regions": ["IT"], "path": "one.mat"}
    assert "IT of subject 01 and IT of subject 02 the same RDM" in problems({"datasets": {"d": dataset}})[0]


def test_an_exclusion_must_match_a_stimulus_however_it_is_spelt(config):
    Path("the data/stimuli/beach 1.png").unlink()
    config["rsa"]["vision"]["exclude"] = ["Beach 1.JPG"]
    Study(config).check()
    config["rsa"]["vision"]["exclude"].append("img1O")
    assert "Did you mean 'img10'" in problems(config)[0]


def test_the_stimuli_split_is_a_default_only_where_classes_have_several(config):
    del config["decoding"]["category"]["splits"]
    assert set(Study(config).analyses["decoding"]["category"].design.splits) == {"runs", "stimuli"}
    config["decoding"]["category"]["target"] = "stimulus"
    assert set(Study(config).analyses["decoding"]["category"].design.splits) == {"runs"}


def test_planning_and_checking_import_nothing_heavy(here):
    rules = "".join(path.read_text() for path in (voxlens.ROOT / "workflow/rules").glob("*.smk"))
    steps = re.findall(r"^from (voxlens\S+) import", rules, re.MULTILINE)
    code = (
        "import sys; from voxlens.study import config, outputs, study; "
        f"import voxlens.runner.rules, voxlens.measures.analysis, {', '.join(steps)};"
        "from voxlens.decoding.kinds import DECODERS;"
        "kinds = [table[name] for table in (config.FORMATS, config.MODELS, DECODERS) for name in table];"
        "demo = study.Study(config.with_demo({})); demo.check(); outputs.Outputs(demo).outdated(); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"cv2", "keras", "matplotlib", "nilearn", "numba", "sklearn", "snakemake", "tensorflow"}


@pytest.mark.parametrize("decoder", ["auto", "ridge", "svm"])
def test_too_many_trials_are_refused_for_every_linear_decoder(here, decoder):
    rows = np.arange(20_002)
    np.save("betas.npy", np.ones((len(rows), 2)))
    pd.DataFrame({"run": rows % 5, "stimulus": rows % 2}).to_csv("trials.csv", index=False)
    dataset = {"format": "array", "subjects": ["1"], "betas": "betas.npy", "trials": "trials.csv"}
    analysis = {"dataset": "d", "target": "stimulus", "decoders": [decoder]}
    with pytest.raises(InputError, match="has 20,002 trials; the limit is 20,000"):
        Study({"datasets": {"d": dataset}, "decoding": {"a": analysis}}).check()


def test_a_searchlight_takes_the_most_permutations_and_asks_for_their_memory(config):
    def megabytes(permutations):
        config["decoding"]["category"] = {"dataset": "main", "searchlight": True, "permutations": permutations}
        (study := Study(config)).check()
        return SearchAccuracy.plan(study.analyses["decoding"]["category"].maps, "auto", "runs", "sub-01").cost.megabytes

    assert megabytes(100_000) - megabytes(100) > 8e-6 * 100_000 * 24 * 3  # Three copies of the labellings.


@pytest.mark.parametrize("cells", ["control patient patient control", "control Patient patient control"])
def test_a_contrasts_direction_ignores_letter_case(here, cells):
    pd.DataFrame({"subject": list("1234"), "group": cells.split()}).to_csv("people.csv", index=False)
    options = ContrastOptions.of({"analysis": "a", "between": "group"})
    groups = People(options=options, subjects=list("1234"), participants="people.csv").groups()
    assert groups.members == {"1": True, "2": False, "3": False, "4": True}
