"""A methods text with references, written from the config."""

from collections.abc import Mapping, Sequence

from voxlens import __version__
from voxlens.datasets.conditions import in_words
from voxlens.errors import counted
from voxlens.report.content import Section
from voxlens.report.data import DataReport
from voxlens.report.decoding import DecodingReport
from voxlens.report.methods_decoding import decoding_methods
from voxlens.report.methods_places import correction_phrase, searchlight_phrase
from voxlens.report.rsa import ComparisonReport
from voxlens.report.rsa_similarity import MEASURES
from voxlens.study.options import ComparisonPoint
from voxlens.study.tasks.summary import ModelResults

REFERENCES = {
    "Abraham et al. 2014": "Machine learning for neuroimaging with scikit-learn. Frontiers in Neuroinformatics 8, 14.",
    "Chen et al. 2015": (
        "A reduced-dimension fMRI shared response model. Advances in Neural Information Processing Systems 28."
    ),
    "Diedrichsen et al. 2021": (
        "Comparing representational geometries using whitened unbiased-distance-matrix similarity. Neurons, Behavior, "
        "Data analysis, and Theory 5(3)."
    ),
    "Haxby et al. 2001": (
        "Distributed and overlapping representations of faces and objects in ventral temporal cortex. Science 293, "
        "2425–2430."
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
    "Nili et al. 2014": "A toolbox for representational similarity analysis. PLoS Computational Biology 10, e1003553.",
    "Ramakrishnan et al. 2014": (
        "Visual dictionaries in the Brain. IEEE International Conference on Multimedia and Expo."
    ),
    "Schütt et al. 2023": "Statistical inference on representational geometries. eLife 12, e82566.",
    "Smith and Nichols 2009": "Threshold-free cluster enhancement. NeuroImage 44, 83–98.",
    "Stelzer et al. 2013": (
        "Statistical inference and multiple testing correction in classification-based multi-voxel pattern analysis "
        "(MVPA): random permutations and cluster size control. NeuroImage 65, 69–82."
    ),
    "Walther et al. 2016": (
        "Reliability of dissimilarity measures for multi-voxel pattern analysis. NeuroImage 137, 188–200."
    ),
}
_CONTRASTS = (
    "Differences within subjects were tested by flipping their signs, and those between groups by permuting subjects, "
    "with two-sided t statistics, up to 10,000 draws, and the maximum statistic over each contrast's rows. Where "
    "subjects shared training data or held-out stimuli, the variance that their null distributions had in common was "
    "added to that of a difference within subjects."
)
_DISTANCES = {
    "correlation": "1 − Pearson's r",
    "euclidean": "squared Euclidean distance",
    "crossrun": "squared distance between run-centred, normalised patterns, from products between different runs only,",
    "crossnobis": "cross-validated Mahalanobis distance with a shrinkage noise estimate (Walther et al. 2016)",
}


def methods_section(
    seed: int,
    data: Mapping[str, DataReport],
    decodings: Sequence[DecodingReport],
    comparisons: Sequence[ComparisonReport],
    has_contrasts: bool,
) -> Section:
    """Write a paragraph for the data and for each analysis, with the references that they cite."""
    opening = [f"Analyses used voxlens {__version__} with seed {seed}.", *map(_dataset, data.values())]
    paragraphs = [" ".join(opening), *map(decoding_methods, decodings), *map(_comparison, comparisons)]
    if has_contrasts:
        paragraphs.append(_CONTRASTS)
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


def _model(name: str, model: ModelResults, options: ComparisonPoint) -> str:
    text = f"{name}, {model.description}"
    if model.distance:
        text += f", compared by {_DISTANCES[model.distance]}"
    if name in options.sweep:
        text += f", and likewise for other {', '.join(options.sweep[name].values)}"
    return text


def _comparison(comparison: ComparisonReport) -> str:
    options, brain = comparison.options, "region RDMs"
    subset = f", in the trials with {in_words(options.only)}" if options.only else ""
    if comparison.distances:
        distance = " or, for subjects with every stimulus in two runs, ".join(
            _DISTANCES[name] for name in comparison.distances
        )
        places = [searchlight_phrase(options)] if comparison.results.maps else []
        places += ["each region" if options.region_images else "all features"] if comparison.results.regions else []
        brain = f"RDMs of {distance} in {' and in '.join(places)}"
    if options.method == "dbrda":
        fit = "distance-based redundancy analysis with adjusted R² (Legendre and Anderson 1999)"
    else:
        fit = "rank regression" if options.rank else "least-squares regression"
    models = "; ".join(_model(name, model, options) for name, model in comparison.results.models.items())
    return (
        f"In {options.dataset}{subset}, the variance of {brain} was partitioned (Ramakrishnan et al. 2014) by "
        f"{fit} among "
        f"these models: {models}. Where runs held different stimuli, run membership was a nuisance regressor. "
        f"{_tests(comparison) if options.draws else 'No tests were made.'}"
        + (_similarities(options) if comparison.results.regions else "")
    )


def _similarities(options: ComparisonPoint) -> str:
    source = " (Diedrichsen et al. 2021)" if any("whitened" in name for name in options.similarity) else ""
    text = (
        " Regions' RDMs were compared with the models' by "
        f"{', '.join(map(MEASURES.__getitem__, options.similarity))}{source}."
    )
    several = len(options.subjects) > 1
    if several:
        text += " The noise ceiling compared each subject with the mean of the others, and of all (Nili et al. 2014)."
    if options.draws:
        over = (
            "the corrected bootstrap over subjects and stimuli (Schütt et al. 2023)"
            if several
            else "a bootstrap over stimuli"
        )
        text += (
            f" Intervals and t-tests of those similarities and their differences came from {over}, with "
            f"{options.draws} draws and Holm's correction."
        )
    return text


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
    sentences.append(f"Family-wise p-values used {correction_phrase(options if has_maps else None)}.")
    if has_maps:
        sentences.append(f"Maps show {options.wording}.")
    return " ".join(sentences)
