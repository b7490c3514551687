"""A methods text with references, written from the config."""

from collections.abc import Mapping, Sequence

from voxlens import __version__
from voxlens.errors import counted
from voxlens.report.content import Section
from voxlens.report.data import DataReport
from voxlens.report.decoding import DecodingReport
from voxlens.report.rsa import ComparisonReport
from voxlens.study.options import ComparisonPoint
from voxlens.study.tasks.summary import ModelResults

REFERENCES = {
    "Abraham et al. 2014": "Machine learning for neuroimaging with scikit-learn. Frontiers in Neuroinformatics 8, 14.",
    "Chen et al. 2015": (
        "A reduced-dimension fMRI shared response model. Advances in Neural Information Processing Systems 28."
    ),
    "Kriegeskorte et al. 2006": "Information-based functional brain mapping. PNAS 103, 3863–3868.",
    "Ledoit and Wolf 2004": (
        "A well-conditioned estimator for large-dimensional covariance matrices. Journal of "
        "Multivariate Analysis 88, 365–411."
    ),
    "Legendre and Anderson 1999": "Distance-based redundancy analysis. Ecological Monographs 69, 1–24.",
    "Lowe 2004": (
        "Distinctive image features from scale-invariant keypoints. International Journal "
        "of Computer Vision 60, 91–110."
    ),
    "Mitchell et al. 2008": (
        "Predicting human brain activity associated with the meanings of nouns. Science 320, 1191–1195."
    ),
    "Mutch and Lowe 2008": (
        "Object class recognition and localization using sparse features with limited receptive fields. "
        "International Journal of Computer Vision 80, 45–57."
    ),
    "Nathawani et al.": "Neuroscience meets Deep Learning.",
    "Ramakrishnan et al. 2014": (
        "Visual dictionaries in the Brain. IEEE International Conference on Multimedia and Expo."
    ),
    "Schütt et al. 2023": "Statistical inference on representational geometries. eLife 12, e82566.",
    "Smith and Nichols 2009": "Threshold-free cluster enhancement. NeuroImage 44, 83–98.",
    "Walther et al. 2016": (
        "Reliability of dissimilarity measures for multi-voxel pattern analysis. NeuroImage 137, 188–200."
    ),
}
_SPLITS = {
    "runs": "leaving out one run at a time",
    "stimuli": "leaving out whole stimuli of every class",
    "pooled": "leaving out the same run of all subjects, pooled",
    "subjects": "leaving out one subject at a time",
    "paper": "on {repeats} random sets of trials",
    "paper-pooled": "on {repeats} random sets of trials of all subjects, pooled",
}
_DISTANCES = {
    "correlation": "1 − Pearson's r",
    "euclidean": "squared Euclidean distance",
    "crossrun": "squared distance between run-centred, normalised patterns, from products between different runs only,",
    "crossnobis": "cross-validated Mahalanobis distance with a shrinkage noise estimate (Walther et al. 2016)",
}
_CORRECTIONS = {
    "max": "the maximum statistic",
    "cluster": "the maximum cluster size, at a cluster-forming tail of {cluster_threshold:g}",
    "tfce": "threshold-free cluster enhancement (Smith and Nichols 2009)",
}


def methods_section(
    seed: int,
    data: Mapping[str, DataReport],
    decodings: Sequence[DecodingReport],
    comparisons: Sequence[ComparisonReport],
) -> Section:
    """Write a paragraph for the data and for each analysis, with the references that they cite."""
    opening = [f"Analyses used voxlens {__version__} with seed {seed}.", *map(_dataset, data.values())]
    paragraphs = [" ".join(opening), *map(_decoding, decodings), *map(_comparison, comparisons)]
    cited = [f"{key}. {text}".replace("..", ".") for key, text in REFERENCES.items() if key in " ".join(paragraphs)]
    section = Section("Methods", list(paragraphs))
    if cited:
        section.blocks.append(Section("References", list(cited)))
    return section


def _dataset(dataset: DataReport) -> str:
    kind = "simulated dataset" if dataset.simulated else "dataset"
    sentences = [f"The {kind} {dataset.name} has {counted(dataset.results.subjects, 'subject')}."]
    if dataset.results.description:
        sentences.append(dataset.results.description)
    if dataset.units:
        sentences.append(f"The responses are in {' or '.join(dataset.units)}.")
    return " ".join(sentences)


def _decoding(decoding: DecodingReport) -> str:
    options = decoding.results.options
    decoders = "; ".join(f"{name}, {phrase}" for name, phrase in decoding.results.decoders.items())
    splits = [_SPLITS[split].format(repeats=options.repeats) for split in decoding.scores["split"].unique()]
    text = (
        f"In {options.dataset}, {options.target} was decoded from standardised voxels with: {decoders}. Every class "
        f"had the same weight in training. Balanced accuracy was measured {', and '.join(splits)}. All scaling, "
        "selection and fitting used training trials only. 95% intervals came from resampling the held-out runs, "
        "stimuli or subjects."
    )
    if options.permutations:
        text += (
            " They were at least as wide as a binomial interval scaled to the spread of the null distribution."
            f" P-values came from {options.permutations} permutations of the labels within runs, or between whole "
            "stimuli where those were held out. Trials of a class that came together kept one label, and then held-out "
            "stimuli were also tested in held-out runs. Linear decoders were refitted for each or, with alignment "
            "or over 1,000 trials, for ten, whose mean and spread gave a t-test. For networks and for each new subject "
            "the predictions were kept, and a null over several folds was widened by √2 for their dependence."
        )
    if options.features:
        text += " Word features were tested by leaving out two words (Mitchell et al. 2008)."
    return text


def _model(name: str, model: ModelResults, options: ComparisonPoint) -> str:
    text = f"{name}, {model.description}"
    if model.distance:
        text += f", compared by {_DISTANCES[model.distance]}"
    if name in options.sweep:
        text += f", and likewise for other {', '.join(options.sweep[name].values)}"
    return text


def _comparison(comparison: ComparisonReport) -> str:
    options, brain = comparison.options, "region RDMs"
    if comparison.results.maps:
        shape = (
            f"a sphere of {options.radius:g} mm radius" if options.radius else f"a cube of {options.width**3} voxels"
        )
        distances = [_DISTANCES[name] for name in comparison.distances]
        distance = " or, for subjects with every stimulus in two runs, ".join(distances)
        brain = f"RDMs of {distance} in {shape} around each voxel (Kriegeskorte et al. 2006)"
    if options.method == "dbrda":
        fit = "distance-based redundancy analysis with adjusted R² (Legendre and Anderson 1999)"
    else:
        fit = "rank regression" if options.rank else "least-squares regression"
    models = "; ".join(_model(name, model, options) for name, model in comparison.results.models.items())
    return (
        f"In {options.dataset}, the variance of {brain} was partitioned (Ramakrishnan et al. 2014) by {fit} among "
        f"these models: {models}. Where runs held different stimuli, run membership was a nuisance regressor. "
        f"{_tests(comparison) if options.draws else 'No tests were made.'}"
    )


def _tests(comparison: ComparisonReport) -> str:
    options, has_maps = comparison.options, bool(comparison.results.maps)
    sentences = [
        f"One-sided tests used up to {options.draws} draws. The correlation r of the brain's RDM with a model's was "
        "tested by permuting stimuli that share their runs. Its partial correlation with what remains of the model "
        "beyond its rivals was tested by flipping the signs of the rivals' eigenvectors."
    ]
    if {"crossrun", "crossnobis"} & set(comparison.distances):
        sentences.append("Each draw was studentised by the noise within runs.")
    if has_maps:
        sentences.append("No p-value was given where the order of trials could pose as a model.")
    if len(options.subjects) > 1:
        sentences.append(
            "Group tests, where reported, were of the subjects' mean effect. For new people and new stimuli, p was the "
            "largest from three nulls: sign flips of subjects, draws shared by all subjects, and those draws widened "
            "by the variance between subjects that they did not hold (compare Schütt et al. 2023). With under 20 "
            "distinct draws, or none in common, only the sign flips were used, and the result holds for these stimuli."
        )
    correction = _CORRECTIONS[options.correction if has_maps else "max"]
    sentences.append(f"Family-wise p-values used {correction.format(cluster_threshold=options.cluster_threshold)}.")
    if has_maps:
        sentences.append(f"Maps show {options.wording}.")
    return " ".join(sentences)
