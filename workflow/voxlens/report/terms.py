"""The terms of the report, each defined where it first appears."""

import re
from collections.abc import Iterable

from voxlens.report.nouns import worded
from voxlens.spaces.space import Noun

# Each term's pattern, and its meaning.
TERMS = {
    "Balanced accuracy": (r"[Bb]alanced accuracy", "the share of trials decoded rightly, as a mean over classes"),
    "A new run": (
        r"\bnew run",
        "one that did not train the decoder. Its stimuli did, so this alone is no evidence of a category code",
    ),
    "Corrected p": (
        r"[Cc]orrected\b|family-wise",
        "the chance that noise alone gives such a result in any test of its table, or anywhere in its map",
    ),
    "Inflated": (
        r"\binflated\b(?! (hemi|cort|surf))|\bInflated\b",
        "said of a score that the design can raise above chance without any effect. Its p allows for that, but the "
        "score is not the size of the effect",
    ),
    "Floor": (r"\bfloor\b", "the smallest p that these subjects, stimuli and number of draws allow"),
    "Fitted": (r"\bfitted (?!anew)", "the model's RDM correlated with the brain's, by a one-sided permutation test"),
    "RDM": (r"\bRDMs?\b", "representational dissimilarity matrix: how far apart each two stimuli are"),
    "A part of its own": (
        r"of (its|their) own|[Uu]nique|\b[Pp]artial\b",
        "what a model explains beyond a linear readout of the others. Its share of the variance is called unique and, "
        "in a model comparison, its semipartial correlation with the brain is called partial",
    ),
    "r": (
        r"(?<![\w'’])r(?![\w'’])",
        "Pearson's correlation: of the brain's RDM with a model's, or of predicted values with true ones",
    ),
    "Noise ceiling": (r"[Cc]eiling", "the fit that the true model would reach, given the noise in the data"),
    "Searchlight": (r"[Ss]earchlight", "the analysis of the voxels around each voxel in turn, which gives a map"),
    "TFCE": (r"\bTFCE\b", "threshold-free cluster enhancement, which favours effects that extend over many voxels"),
    "Cluster": (r"\b[Cc]lusters?\b", "significant voxels that touch. Its peak has the largest effect"),
    "Prevalence": (r"[Pp]revalence|% of people", "the share of people who have the effect at least, at 95% confidence"),
    "People only": (r"[Pp]eople only", "a p that holds for new people, but only with these stimuli or classes"),
    "Stimuli only": (r"stimuli only", "a p that holds for new stimuli, but only in these people"),
    "Top-1, top-3": (r"[Tt]op-[13]", "how often the true class was ranked first, or among the first three"),
    "Pairwise, AUC": (
        r"Pairwise|\bAUC\b",
        "the mean accuracy, and area under the ROC curve, for two classes at a time. Chance is one half",
    ),
    "R²": (r"R²", "the share of the variance that was predicted. Below 0, the mean would have predicted better"),
    "Matching": (
        r"[Pp]airs[^.]* matched\b|matched [^.]*pairs|\bMatch(ed|ing)\n",
        "how often two new stimuli's predicted patterns fit their own observed ones better than each other's. Chance "
        "is one half",
    ),
    "refit": (r"\brefit\b(?!-)", "the test that repeats all fitting for every permutation of the labels"),
    "refit-t": (r"\brefit-t\b", "the t-test that takes the null's mean and spread from ten such refits"),
    "held-out": (
        r"(?<=\n)held-out(?=\n)",
        "the test that permutes the labels of fixed predictions: exact for one new subject, approximate over folds",
    ),
    "Gain": (r"\bgain\b", "the variance that all models explain together, beyond the best single one"),
    "MDS": (r"\bMDS\b", "multidimensional scaling, which places stimuli so that their distances follow the RDM"),
    "Whitened": (r"\bwhitened", "after removing the dependence between an RDM's entries"),
    "crossrun, crossnobis": (
        r"\bcross(run|nobis)\b",
        "distances between patterns from different runs, which noise does not bias. The second weighs voxels by noise",
    ),
    "Grayordinate": (r"[Gg]rayordinate", "a point of the cortex's mesh, or a cube of a subcortical structure"),
    "Framewise displacement": (
        r"[Ff]ramewise displacement",
        "how far the head moved from one scan to the next, as the sum of its translations and of its rotations at a "
        "radius of 50 mm",
    ),
    "Confounds": (
        r"\b[Cc]onfounds\b",
        "time courses that change the images without brain activity, such as head motion",
    ),
    "Beta": (r"\bbetas?\b", "a voxel's estimated response to one trial or condition"),
    "Reliability": (
        r"[Rr]eliability",
        "the correlation between alternate runs' responses to the stimuli, as a mean over voxels. It is 0 for noise",
    ),
    "Quantisation error": (r"[Qq]uantisation", "the mean squared distance of a unit-length descriptor from its code"),
}


class Glossary:
    def __init__(self, undefined: Iterable[str] = TERMS, noun: Noun | None = None) -> None:
        self.undefined, self.noun = list(undefined), noun or Noun()

    def define(self, *texts: str) -> dict[str, str]:
        """Return the meanings of the terms that these texts are the first to use, and of any in those meanings."""
        text, found = "\n".join(["", *texts, ""]), dict[str, str]()
        while new := [term for term in self.undefined if re.search(TERMS[term][0], text)]:
            found |= {term: worded(TERMS[term][1], self.noun) for term in new}
            self.undefined = [term for term in self.undefined if term not in found]
            text = "\n".join(found.values())
        return found

    def copy(self) -> "Glossary":
        """What a folded part defines may go unread, so the page defines it again."""
        return Glossary(self.undefined, self.noun)

    def empty(self) -> "Glossary":
        return Glossary(())
