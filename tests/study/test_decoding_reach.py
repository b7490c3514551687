"""Before the run, the check says where no decoding could be significant, and the report then agrees."""

import numpy as np
import pandas as pd
import pytest

from samples import page_text, run_jobs, save_image
from voxlens.files.storage import load_table
from voxlens.study.study import Study

CROSSED = {"train": {"task": "a"}, "test": {"task": "b"}}


def write(people=1, runs=4, classes=2, stimuli=4, blocks=False, **analysis):
    """Each run shows every stimulus of every class in two tasks, and the classes have a strong code."""
    rng, count = np.random.default_rng(0), classes * stimuli * 2
    code = 3 * rng.normal(size=(classes, 8))
    for person in range(people):
        shown = np.concatenate([np.arange(count) if blocks else rng.permutation(count) for _ in range(runs)])
        run, onset = np.divmod(np.arange(len(shown)), count)
        columns = {"stimulus": shown // 2, "category": shown // 2 // stimuli, "task": np.array(["a", "b"])[shown % 2]}
        pd.DataFrame({"run": run, "onset": onset, **columns}).to_csv(f"{person}.csv", index=False)
        save_image(
            f"{person}.nii", (code[columns["category"]] + rng.normal(size=(len(shown), 8))).T.reshape(2, 2, 2, -1)
        )
    files = {"betas": "{subject}.nii", "trials": "{subject}.csv", "subjects": list(map(str, range(people)))}
    analysis = {"dataset": "d", "decoders": ["ridge"], "splits": ["runs"]} | analysis
    return {"datasets": {"d": {"format": "nifti", "space": "MNI", **files}}, "decoding": {"a": analysis}}


@pytest.mark.parametrize(
    ("design", "note"),
    [
        ({}, None),
        ({"permutations": 0}, None),
        (
            {"permutations": 9},
            "no result can be significant, as the smallest possible p is about 0.1. Raise `permutations`.",
        ),
        ({"permutations": 9, "people": 3}, None),
        ({"permutations": 9, "people": 3, "searchlight": True}, "Raise `permutations`."),
        ({"splits": ["stimuli"], "people": 6}, "It needs more stimuli"),
        ({"splits": ["stimuli"], "stimuli": 10}, None),
        ({"people": 6, **CROSSED}, "smallest possible p is about 0.5. Cross-decoding needs four classes"),
        ({"classes": 4, **CROSSED}, None),
        ({"runs": 3, "stimuli": 1, "only": {"task": "a"}, "blocks": False}, "It needs more runs or people"),
        ({"blocks": True}, "no p-value will be given, as the labels keep their positions"),
    ],
)
def test_the_check_says_where_no_p_could_pass(here, design, note):
    notes = Study(write(**design)).check()
    assert [note in each for each in notes] == ([True] if note else [])


def test_a_result_out_of_reach_is_not_called_insignificant(here):
    config = write(people=6, searchlight=True, regions={"all": save_image("all.nii", np.ones((2, 2, 2)))}, **CROSSED)
    run_jobs(config)
    group, text = load_table("results/decoding/a/group.tsv"), page_text()
    assert (group["mean"] > 0.95).all()
    assert group["smallest_p"].between(0.49, 0.51).all()
    assert "no p below 0.51; for just these classes, corrected p" in text
    assert "cannot be significant, as this design allows no p below 0.51" in text
    assert "corrected over 2 directions" in text
    assert "not significant" not in text
