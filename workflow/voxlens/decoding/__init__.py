"""What the person was seeing: splits, decoders and scores.

A linear decoder is a module with `fit(features, labels, settings, dimensions)`; networks have their own training loop.
"""

DECODERS = {
    "cnn": "voxlens.decoding.cnn",
    "lda": "voxlens.decoding.lda",
    "logistic": "voxlens.decoding.logistic",
    "svm": "voxlens.decoding.svm",
}
WITHIN_SUBJECT = ("runs", "stimuli", "paper")
LINEAR = "voxlens.decoding.linear"
REFIT_TRIALS = 1000  # With more trials, or with alignment, a refit is slow,
FEW_REFITS = 10  # and only this many are made: enough to estimate the null's mean and spread.


def slow_to_refit(trials: int, aligned: bool) -> bool:
    return trials > REFIT_TRIALS or aligned


def modules(kind: str) -> list[str]:
    """Name the modules behind a decoder. They are imported by name, so that a job loads and depends on no others."""
    return [DECODERS[kind]] if kind == "cnn" else [DECODERS[kind], LINEAR]
