"""Where each result lives. A unit is `sub-<subject>`, `average`, `group` or, for pooled decoding, `all`."""

from collections.abc import Sequence
from dataclasses import dataclass

# A figure's name joins that of its analysis with these words, numbers, and names from the config.
FIGURE_WORDS = ["accuracy", "all", "average", "confusion", "curve", "gain", "group", "map", "models", "planted"]
FIGURE_WORDS += ["brain", "mds", "rdm", "regions", "summary", "sweep", "total", "words"]
FIGURE_WORDS += ["best", "combined", "encoding", "pairwise", "surface", "unique"]
ALL, AVERAGE, GROUP = "all", "average", "group"


def unit_of(subject: str) -> str:
    return f"sub-{subject}"


def is_subject(unit: str) -> bool:
    return unit.startswith("sub-")


def subject_of(unit: str) -> str:
    """Name a unit as tables do."""
    return unit.removeprefix("sub-")


@dataclass(frozen=True)
class Layout:
    """Each path defaults to its wildcards, so a rule's output and another's input are written once."""

    root: str

    def top(self, name: str) -> str:
        return f"{self.root}/{name}".removeprefix("./")

    @property
    def figures(self) -> str:
        return self.top("report_figures")

    @property
    def report(self) -> str:
        return self.top("report.html")

    @property
    def findings(self) -> str:
        return self.intermediate("findings.json")

    @property
    def manifest(self) -> str:
        return self.top("manifest.tsv")

    @property
    def published(self) -> str:
        return self.top("published.tsv")

    @property
    def contrasts(self) -> str:
        return self.top("contrasts.tsv")

    def log(self, name: str) -> str:
        return self.top(f"logs/{name}.log")

    def intermediate(self, name: str) -> str:
        return self.top(f"intermediate/{name}")

    def dataset(self, dataset: str = "{dataset}", subject: str = "{subject}", suffix: str = "npz") -> str:
        return self.intermediate(f"datasets/{dataset}/sub-{subject}.{suffix}")

    def matched(self, analysis: str = "{analysis}", subject: str = "{subject}") -> str:
        return self.intermediate(f"matched/{analysis}/sub-{subject}.npz")

    def dictionary(self, key: str = "{key}") -> str:
        return self.intermediate(f"dictionaries/{key}.npz")

    def network(self, name: str = "{name}") -> str:
        return self.intermediate(f"networks/{name}.safetensors")

    def features(self, key: str = "{key}") -> str:
        return self.intermediate(f"features/{key}.h5")

    def decoded(
        self, analysis: str = "{analysis}", decoder: str = "{decoder}", split: str = "{split}", unit: str = "{unit}"
    ) -> str:
        return self.intermediate(f"decoding/{analysis}/{decoder}/{split}/{unit}.npz")

    def trained(
        self,
        name: str,
        analysis: str = "{analysis}",
        decoder: str = "{decoder}",
        split: str = "{split}",
        unit: str = "{unit}",
    ) -> str:
        return self.intermediate(f"trained/{analysis}/{decoder}/{split}/{unit}/{name}.npz")

    def share(self, rule: str, analysis: str = "{analysis}", whole: str = "{whole}", number: str = "{number}") -> str:
        return self.intermediate(f"shares/{rule}/{analysis}/{whole}/{number}.npz")

    def scored(self, analysis: str = "{analysis}") -> str:
        return self.intermediate(f"decoding/{analysis}/procedures.json")

    def searched(
        self, suffix: str, analysis: str, decoder: str = "{decoder}", split: str = "{split}", unit: str = "{unit}"
    ) -> str:
        return self.intermediate(f"searchlights/{analysis}/{decoder}/{split}/{unit}.{suffix}")

    def pairs(self, analysis: str = "{analysis}", subject: str = "{subject}") -> str:
        return self.intermediate(f"pairs/{analysis}/sub-{subject}.json")

    def decoding(self, name: str, analysis: str = "{analysis}") -> str:
        return self.top(f"decoding/{analysis}/{name}")

    def confounds(self, analysis: str = "{analysis}") -> str:
        return self.decoding("confounds.tsv", analysis)

    def saved(
        self, suffix: str, analysis: str = "{analysis}", subject: str = "{subject}", decoder: str = "{decoder}"
    ) -> str:
        return self.decoding(f"sub-{subject}/{decoder}{suffix}", analysis)

    def encoding(self, name: str, analysis: str = "{analysis}") -> str:
        return self.top(f"encoding/{analysis}/{name}")

    def encoded(self, suffix: str, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"encoding/{analysis}/{unit}.{suffix}")

    def region_draws(self, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"encoding/{analysis}/{unit}/regions.npz")

    def rsa(self, name: str, analysis: str = "{analysis}") -> str:
        return self.top(f"rsa/{analysis}/{name}")

    def model(self, suffix: str = "tsv", analysis: str = "{analysis}", model: str = "{model}") -> str:
        return self.rsa(f"models/{model}_rdm.{suffix}", analysis)

    def maps(self, names: Sequence[str], suffix: str, analysis: str, unit: str = "{unit}") -> dict[str, str]:
        return {name: self.rsa(f"{unit}/{name}{suffix}", analysis) for name in names}

    def region_rdms(self, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.rsa(f"{unit}/region_rdms.h5", analysis)

    def resampled(self, analysis: str = "{analysis}") -> str:
        return self.intermediate(f"rsa/{analysis}/resampled.npz")

    def person(self, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"rsa/{analysis}/{unit}/regions.npz")

    def facts(self, name: str, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"rsa/{analysis}/{unit}/{name}.json")
