"""The methods text names each thing that ran, and nothing that did not."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from samples import drifting_trials, run_jobs, save_image, write_study
from voxlens import PACKAGE
from voxlens.report.references import REFERENCES

WORDS = {
    "space": "in MNI space",
    "native": "own space",
    "dropped": "were dropped",
    "lda": "discriminant",
    "ridge": "ridge regression",
    "nearest mean": "nearest class mean",
    "F-test": "F-test",
    "aligned": "aligned",
    "centred": "centred on its own mean",
    "unequal": "differed in size",
    "runs": "one run at a time",
    "stimuli": "whole stimuli",
    "subjects": "one subject at a time",
    "stretches": "came together",
    "runs too": "also tested in held-out runs",
    "permutations": "permutations of the labels",
    "refit": "refitted for each",
    "refit-t": "gave a t-test",
    "group of decoders": "Stelzer",
    "prevalence": "Prevalence",
    "searchlight": "searchlight",
    "regions": "over 2 regions",
    "tfce": "threshold-free",
    "hmax": "HMAX",
    "bow": "visual words",
    "inhibition": "inhibition",
    "pyramid": "pyramid",
    "crossrun": "between different runs",
    "partition": "partitioned",
    "nuisance": "run membership",
    "shuffle": "by permuting",
    "flipped totals": "signs of directions",
    "flipped rivals": "other models' eigenvectors",
    "studentised": "studentised",
    "new stimuli": "new subjects and new stimuli",
    "these stimuli": "holds for these stimuli",
    "average": "averaged over subjects",
    "ceiling": "noise ceiling",
    "bootstrap": "bootstrap over",
    "contrast": "Differences within subjects",
    "between groups": "between groups",
    "withheld": "No p-value",
    "network": "convolutional",
    "glm": "general linear model",
}


def both_papers(here):
    """The alignment goes unused, as no split joins subjects."""
    config = write_study(here)
    config["decoders"]["lda"]["align"] = True
    config["decoding"]["again"] = dict(config["decoding"]["category"])
    config["rsa"]["vision"]["correction"] = "tfce"
    return config, (
        "space, lda, F-test, runs, permutations, refit, group of decoders, prevalence, searchlight, tfce, hmax, bow, "
        "crossrun, partition, shuffle, flipped rivals, studentised, new stimuli, average"
    )


def untested(here):
    """With one trial of each class to train on, `auto` has no choice, and the F-test is undefined."""
    config = write_study(here, ["01"]) | {"models": {"kind": {"kind": "category"}}}
    del config["datasets"]["main"]["space"]
    analysis = {"dataset": "main", "target": "stimulus", "only": {"run": [1, 2]}, "permutations": 0}
    config["decoding"] = {"a": analysis | {"decoders": ["auto", "lda"]}}
    config["rsa"] = {
        "b": {"dataset": "main", "models": ["kind"], "draws": 0, "searchlight": False, "distance": "correlation"}
    }
    return config, "native, nearest mean, lda, centred, runs"


def blocks_in_regions(here):
    rng = np.random.default_rng(0)
    for subject in "12":
        betas, trials = drifting_trials(rng, "mini-blocks", 6)
        save_image(f"{subject}.nii", betas.T.reshape(5, 5, 5, -1))
        trials.to_csv(f"{subject}.csv", index=False)
    regions = {
        name: save_image(f"{name}.nii", np.uint8(np.indices((5, 5, 5))[0] == side)) for side, name in enumerate("xy")
    }
    analysis = {"dataset": "d", "decoders": ["ridge"], "splits": ["stimuli"], "regions": regions, "permutations": 19}
    config = {
        "datasets": {
            "d": {
                "format": "nifti",
                "subjects": ["1", "2"],
                "space": "MNI",
                "betas": "{subject}.nii",
                "trials": "{subject}.csv",
            }
        },
        "decoding": {"a": analysis},
        "contrasts": {"c": {"analysis": "a", "regions": ["x", "y"]}},
    }
    return config, "space, ridge, centred, stimuli, stretches, runs too, permutations, refit, regions, contrast"


def scattered_runs(here):
    """No two stimuli share their runs, so none can trade places."""
    rng, names = np.random.default_rng(0), [f"s{number}" for number in range(28)]
    runs = np.transpose(np.triu_indices(8, 1))
    trials = pd.DataFrame({"run": runs.ravel(), "stimulus": np.repeat(names, 2)}).sample(frac=1, random_state=0)
    trials.sort_values("run", kind="stable").to_csv("trials.csv", index=False)
    save_image("betas.nii", rng.normal(size=(4, 4, 4, 56)))
    pd.DataFrame(rng.normal(size=(28, 5)), names).to_csv("features.csv")
    config = {
        "datasets": {"d": {"format": "nifti", "subjects": ["1"], "betas": "betas.nii", "trials": "trials.csv"}},
        "models": {"m": {"kind": "features", "path": "features.csv"}},
        "rsa": {"b": {"dataset": "d", "models": ["m"], "draws": 50, "searchlight": False, "distance": "euclidean"}},
    }
    return config, "native, nuisance, flipped totals, bootstrap"


@pytest.mark.parametrize("study", [both_papers, untested, blocks_in_regions, scattered_runs])
def test_it_names_what_ran_and_nothing_else_once_each_with_its_references(here, study):
    config, ran = study(here)
    run_jobs(config)
    page = BeautifulSoup((here / "results/report.html").read_text(), "html.parser")
    heading = page.find("h3", string="References")
    text = " ".join(paragraph.get_text() for paragraph in heading.find_previous_siblings("p"))
    assert {name for name, words in WORDS.items() if words in text} == set(ran.split(", "))
    assert max(Counter(re.split(r"(?<=[\w)”]{3}\.) (?=[A-Z])", text)).values()) == 1
    cited = {(author, year) for author, year in re.findall(r"\((\w+)[^()\d]* ((?:19|20)\d\d)\)", text)}
    listed = {re.match(r"(\w+) .*?\((\d{4})\)", entry.get_text()).groups() for entry in heading.find_next_siblings("p")}
    assert cited == listed


def test_every_citation_in_the_code_has_its_reference_and_no_reference_is_spare():
    code = "".join(path.read_text() for path in PACKAGE.glob("**/*.py") if path.name != "references.py")
    joined = re.sub(r'"\s+f?"', "", code)
    phrases = "".join(re.findall(r'(?<!")"(?!")[^"\n]*"', joined))
    assert set(re.findall(r"\(([A-Z][\w .-]+ (?:19|20)\d\d)\)", phrases)) == set(REFERENCES)
