"""The small networks beside the linear SVM, on real data."""

import argparse

import numpy as np

from harness import real_data, show, timed
from voxlens.datasets.nifti import NiftiReader
from voxlens.decoding.crossvalidation import cross_validate
from voxlens.decoding.sample import Sample
from voxlens.decoding.splits import make_split
from voxlens.decoding.target import Target
from voxlens.study.config import decoder_settings

DECODERS = {
    "svm": decoder_settings("svm"),
    "svm, centred": decoder_settings("svm", centre=True),
    "shallow": decoder_settings("cnn", preset="shallow"),
    "shallow, not centred": decoder_settings("cnn", preset="shallow", centre=False),
    "compact": decoder_settings("cnn", preset="compact"),
}


def sample(folder: str, subjects: list[int], target: str, **files: str) -> Sample:
    paths = {option: str(real_data(folder) / name) for option, name in files.items()}
    reader = NiftiReader(subjects=[f"{number:02}" for number in subjects], **paths)
    return Sample.of({name: reader.for_subject(name).read() for name in reader.subjects}, Target(target=target))


def haxby() -> tuple[list[Sample], str]:
    files = {"betas": "sub-01_betas.nii.gz", "trials": "sub-01_trials.tsv", "mask": "sub-01_mask.nii.gz"}
    return [sample("haxby2001/betas", [1], "category", **files)], "runs"


def pain() -> tuple[list[Sample], str]:
    files = {"betas": "sub-{subject}_betas.nii.gz", "trials": "trials.tsv"}
    return [sample("pain", list(range(1, 31)), "stimulus", **files)], "subjects"


def animals() -> tuple[list[Sample], str]:
    """The whole brains of the four people who had no part in choosing the preset."""
    files = {"betas": "sub-{subject}_tmaps.nii.gz", "trials": "trials.tsv", "mask": "sub-{subject}_mask.nii.gz"}
    return [sample("animals6", [number], "stimulus", **files) for number in range(5, 9)], "runs"


if __name__ == "__main__":
    sets = {"haxby": haxby, "pain": pain, "animals": animals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--decoders", nargs="+", default=list(DECODERS)[:3], choices=DECODERS)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.sets:
        (samples, split), rows = sets[name](), []
        for decoder in arguments.decoders:
            runs = [(each, make_split(split, each.trials), seed) for each in samples for seed in range(arguments.seeds)]
            seconds, scores = timed(
                lambda runs=runs, chosen=DECODERS[decoder]: [
                    cross_validate(each, folds, chosen, seed=seed).score for each, folds, seed in runs
                ]
            )
            rows.append({"Decoder": decoder, "Accuracy": np.mean(scores), "Each": np.round(scores, 3), "s": seconds})
        show(f"{name}: {samples[0].space.size:,} voxels in a grid of {samples[0].space.mask.shape}", rows)
