"""Run real_studies.yaml, and write real-studies.md and the README's figure: uv run python docs/real_studies.py FOLDER

It needs the real data, and Chromium. The references are computed here too, with scikit-learn and rsatoolbox.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from rsatoolbox.rdm import RDMs, compare
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from voxlens import ROOT, cli
from voxlens.files.matrices import read_rdm
from voxlens.files.storage import load_table
from voxlens.report.pvalues import p_text
from voxlens.types import Array

DOCS, DATA, RESULTS = ROOT / "docs", Path("data"), Path("results")
FRONT = ("Decoding: animals", "Decoding: pain_map", "Model comparison: vision")
PAGE = """\
# voxlens on real studies

<!-- Generated from the real data by docs/real_studies.py. -->

One [config](real_studies.yaml) of default analyses gives all of these results, in about five minutes on two cores.
[Contributing](contributing.md#real-data) credits the data. None of this reproduces a paper: each set is a public excerpt, or
another study's.

## What was the person seeing?

Balanced accuracy, as a mean over people. The reference is scikit-learn on the same files.

| Study | People | Held out | Chance | `auto` (95% interval) | p | `svm` | Reference |
|---|---|---|---|---|---|---|---|
{decoding}

- The penalty of `auto`'s ridge was chosen among six on these studies, the words apart, so its Haxby score is a little optimistic.
  The penalties beside it score .60 and .65.
- `svm` does not centre runs unless asked to, and so trails where there are few trials a class.
- Haxby's data here are one slice of one person. A searchlight of the pain data has {pain_voxels:,} voxels at a family-wise
  p ≤ .05, and peaks at {pain_peak:.3f}.
- **Mitchell's words are not the published data.** They are 1,000 random voxels, averaged over runs, with model-labelled
  categories. Nathawani et al. report {published_svm:.3f} for their SVM and {published_cnn:.3f} for their network. They had all
  voxels and single trials, and tested on words that were also in training, which is an easier question.

## Which model explains the brain?

The group's mean effects, with p corrected over each study's regions, models and parts.

| Study | Region | Model | r | p | Reference r | Partial | p | Noise ceiling |
|---|---|---|---|---|---|---|---|---|
{models}

The reference is rsatoolbox's `corr` on the same RDMs. The animals' p holds for these six stimuli, and the others for new
stimuli too.

**HMAX against the bag of words comes out the other way than in the paper.** Ramakrishnan et al. (2014) found that HMAX had
a part of its own in {paper_hmax:,} voxels of V1 to V3, and the bag of words in {paper_bow:,}. In these 15 brains the bag of words
beats HMAX in inferior temporal cortex (by {gap[IT]}), and in early visual cortex too (by {gap[EVC]}). HMAX's unique part
is small in both, and does not pass the correction. The studies differ: they had 72 scenes, four people and searchlights, and these are 92 objects on a grey
ground, in whole regions, with dictionaries learned from 150 scenes.

## Which features of an action explain unique variance?

Han et al. (2024) showed 90 videos of actions to 23 people, and compared nine models by rank regression. These are their RDMs of three regions
in the left hemisphere. Each cell is the semipartial correlation beside the other eight models, with its 95% interval and its p for new people
and new videos, corrected over all 54 tests. Those that pass are bold.

| Model | Early visual (EV) | Lateral occipital (LO) | Ventral temporal (VT) |
|---|---|---|---|
{actions}

The paper's findings hold: transitivity explains unique variance in LO and VT, sociality in LO, and motion in EV. The unique R² of
transitivity is {transitivity[LO]:.3f} in LO and {transitivity[VT]:.3f} in VT.

## Which model predicts new words?

The nine people's means, over 1,000 random voxels each, with uncorrected p.

| Model | Pairs matched (95% interval) | p | Held-out r (95% interval) | p | R² | Unique r (95% interval) | p | Unique R² |
|---|---|---|---|---|---|---|---|---|
{encoding}

Mitchell et al. (2008) matched {mitchell:.0%} of left-out pairs from the verbs, in the 500 most stable voxels of the whole brain. Here
the voxels were drawn at random, and 54 training words leave each fit noisy, so the mean R² is below zero although both models predict.
"""


def by_run(classifier: object, values: Array, trials: pd.DataFrame, target: str, groups: str = "run") -> float:
    return cross_val_score(classifier, values, trials[target], groups=trials[groups], cv=LeaveOneGroupOut()).mean()


def nearest_mean(values: Array, trials: pd.DataFrame) -> float:
    """Centre each run, and take the class whose mean in the other runs correlates best."""
    rows, scores = pd.DataFrame(values - pd.DataFrame(values).groupby(trials["run"]).transform("mean")), []
    for run in trials["run"].unique():
        held = trials["run"] == run
        means = rows[~held].groupby(trials["stimulus"]).mean()
        nearest = KNeighborsClassifier(1, metric="correlation").fit(means, means.index)
        scores.append(nearest.score(rows[held], trials["stimulus"][held]))
    return float(np.mean(scores))


def inside(betas: Path, mask: Path) -> Array:
    values = nib.load(betas).get_fdata()[nib.load(mask).get_fdata() > 0].T
    return values[:, np.isfinite(values).all(axis=0) & (np.ptp(values, axis=0) > 0)]


def references() -> dict[tuple[str, str], str]:
    stem, found = str(DATA / "haxby2001/betas/sub-01"), {}
    haxby = inside(Path(f"{stem}_betas.nii.gz"), Path(f"{stem}_mask.nii.gz")), pd.read_table(f"{stem}_trials.tsv")
    found["haxby", "whole"] = (
        f"{by_run(make_pipeline(StandardScaler(), LinearSVC(max_iter=10_000)), *haxby, 'category'):.3f}, `LinearSVC`"
    )

    trials, nearest = pd.read_table(DATA / "animals6/trials.tsv"), "nearest mean, runs centred"
    for region in ("VT", "EV"):
        people = sorted(DATA.glob("animals6/*_tmaps.nii.gz"))
        scores = [nearest_mean(inside(path, Path(str(path).replace("tmaps", region))), trials) for path in people]
        found["animals", region] = f"{np.mean(scores):.3f}, {nearest}"
    people = sorted(DATA.glob("fingers/*_patterns.npy"))
    scores = [
        nearest_mean(np.load(path).astype(float), pd.read_table(str(path).replace("patterns.npy", "trials.tsv")))
        for path in people
    ]
    found["fingers", "whole"] = f"{np.mean(scores):.3f}, {nearest}"

    maps = np.array([nib.load(path).get_fdata().reshape(-1, 4).T for path in sorted(DATA.glob("pain/*_betas.nii.gz"))])
    common = (np.isfinite(maps).all(axis=1) & (np.ptp(maps, axis=1) > 0)).all(axis=0)
    trials = pd.DataFrame({"person": np.repeat(range(len(maps)), 4), "condition": np.tile(range(4), len(maps))})
    svc = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    found["pain", "whole"] = (
        f"{by_run(svc, np.vstack(maps[..., common]), trials, 'condition', 'person'):.3f}, linear `SVC`"
    )
    return found


def decoding_rows() -> str:
    studies = {
        ("haxby", "whole"): ("Eight object categories (Haxby et al. 2001)", "A run"),
        ("animals", "VT"): ("Six animals, ventral temporal (Connolly et al. 2012)", "A run"),
        ("animals", "EV"): ("The same, early visual", "A run"),
        ("fingers", "whole"): ("Five fingers (Diedrichsen et al.)", "A run"),
        ("pain", "whole"): ("Heat, warmth, rejection, friend (Woo et al. 2014)", "A person"),
        ("words", "whole"): ("Twelve categories of words (Mitchell et al. 2008)", "Words"),
    }
    reference, rows = references(), []
    for (name, region), (title, held_out) in studies.items():
        group = load_table(RESULTS / f"decoding/{name}/group.tsv").set_index(["decoder", "region"])
        auto, svm = group.loc["auto", region], group.loc["svm", region]
        ours = f"{auto['mean']:.3f} ({auto.ci_low:.2f} to {auto.ci_high:.2f})"
        cells = [title, auto.n, held_out, f"{auto.chance:.3f}", ours, p_text(auto.pfwe), f"{svm['mean']:.3f}"]
        rows.append([*cells, reference.get((name, region), "")])
    return markdown(rows)


def peer_similarity(region: str, model: str) -> str:
    ours = read_rdm(RESULTS / f"rsa/vision/models/{model}_rdm.tsv")
    brains = [read_rdm(path).pairs(ours.stimuli) for path in DATA.glob(f"objects92/brain15/*_{region}.tsv")]
    return f"{compare(RDMs(np.array(brains)), RDMs(ours.pairs(ours.stimuli)[None]), 'corr').mean():.3f}"


def model_rows() -> str:
    studies = {"vision": "92 objects, 15 people (Cichy et al. 2014)", "classes": "Six animals", "meaning": "60 words"}
    rows = []
    for name, title in studies.items():
        tests = load_table(RESULTS / f"rsa/{name}/partition_group.tsv")
        tests = tests.merge(load_table(RESULTS / f"rsa/{name}/similarity_group.tsv"), on=["region", "model"])
        for number, row in enumerate(tests.sort_values("region", kind="stable").itertuples()):
            total = [
                f"{row.r:.3f}",
                p_text(row.total_pfwe),
                peer_similarity(row.region, row.model) if name == "vision" else "",
            ]
            unique = [f"{row.partial:z.3f}", p_text(row.unique_pfwe)] if tests["model"].nunique() > 1 else ["", ""]
            ceiling = f"{row.ceiling_lower:.2f} to {row.ceiling_upper:.2f}"
            rows.append(["" if number else title, row.region, f"`{row.model}`", *total, *unique, ceiling])
    return markdown(rows)


def encoding_rows() -> str:
    rows = []
    for model, theirs in load_table(RESULTS / "encoding/meaning/group.tsv").groupby("model", sort=False):
        pairs, *parts = (theirs.set_index("effect").loc[effect] for effect in ("pairwise", "total", "unique"))
        matched = f"{pairs['mean']:.3f} ({pairs.ci_low:.2f} to {pairs.ci_high:.2f})"
        rows.append([f"`{model}`", matched, p_text(pairs.p)])
        for part in parts:
            r = f"{part.r:.3f} ({part.r_ci_low:.3f} to {part.r_ci_high:.3f})"
            rows[-1] += [r, p_text(part.p), f"{part['mean']:.3f}"]
    return markdown(rows)


def action_rows(tests: pd.DataFrame) -> str:
    def cell(row: pd.Series) -> str:
        value = f"**{row.partial:.3f}**" if row.unique_pfwe <= 0.05 else f"{row.partial:z.3f}"
        return f"{value} ({row.partial_ci_low:z.2f} to {row.partial_ci_high:z.2f}), p = {p_text(row.unique_pfwe)}"

    passed = tests.query("unique_pfwe <= 0.05").index
    if not {("transitivity", "LO"), ("transitivity", "VT"), ("sociality", "LO"), ("motion", "EV")} <= set(passed):
        sys.exit("The actions study no longer gives its paper's findings. Rewrite the page's text.")
    models = tests.index.unique("model")
    return markdown([[f"`{model}`", *(cell(tests.loc[model, at]) for at in ("EV", "LO", "VT"))] for model in models])


def markdown(rows: list[list[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def page() -> str:
    decoding = pd.read_table(ROOT / "resources/nathawani_published.tsv").query("subject != 'all'")
    within = decoding.query("analysis == 'subjects' and measure == 'top1'").groupby("decoder")["published"].mean()
    early = pd.read_table(ROOT / "resources/ramakrishnan_published.tsv").query("region == 'V123'").set_index("model")
    clusters, pairs = (
        load_table(RESULTS / name) for name in ("decoding/pain_map/clusters.tsv", "rsa/vision/model_comparisons.tsv")
    )
    if not ((pairs["model"] == "hmax") & (pairs["difference"] < 0) & (pairs["pfwe"] <= 0.05)).all():
        sys.exit("The bag of words no longer beats HMAX in both regions. Rewrite the page's text.")
    actions = load_table(RESULTS / "rsa/actions/partition_group.tsv").set_index(["model", "region"])
    return PAGE.format(
        actions=action_rows(actions),
        transitivity=actions.loc["transitivity", "unique"],
        decoding=decoding_rows(),
        models=model_rows(),
        pain_voxels=clusters["voxels"].sum(),
        pain_peak=clusters["peak"].max(),
        published_svm=within["svm"],
        published_cnn=within["cnn"],
        paper_hmax=early["voxels"]["hmax"],
        paper_bow=early["voxels"]["bow"],
        gap={row.region: f"{-row.difference:.2f}, p = {p_text(row.pfwe)}" for row in pairs.itertuples()},
        mitchell=decoding.query("split == 'leave-two-out'")["published"].mean(),
        encoding=encoding_rows(),
    )


def photograph(path: Path) -> None:
    """Take three answers from the report's first screen."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=1.5)
        report.goto((RESULTS / "report.html").resolve().as_uri())
        others = "(all, kept) => all.forEach(one => kept.includes(one.querySelector('h2').innerText) || one.remove())"
        report.locator("article").evaluate_all(others, FRONT)
        report.add_style_tag(content=".terms, .save { display: none; }")
        report.locator(".leads").screenshot(path=path)


if __name__ == "__main__":
    real = Path(os.environ["VOXLENS_REAL_DATA"]).resolve()
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    if not DATA.exists():
        DATA.symlink_to(real)
    subprocess.run(cli.snakemake_command(["--configfile", str(DOCS / "real_studies.yaml")]), check=True)
    (DOCS / "real-studies.md").write_text(page(), encoding="utf-8")
    photograph(DOCS / "real-studies.png")
