"""Where each result lives."""

from dataclasses import dataclass

from voxlens.results.folder import DESCRIPTION, MANIFEST

# A figure's name joins that of its analysis with these words, numbers, and names from the config.
FIGURE_WORDS = ["accuracy", "all", "average", "confusion", "curve", "gain", "group", "map", "models", "planted"]
FIGURE_WORDS += ["brain", "mds", "rdm", "regions", "summary", "sweep", "total", "words"]
FIGURE_WORDS += ["best", "combined", "encoding", "pairwise", "surface", "unique"]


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
        return self.top(DESCRIPTION)

    @property
    def manifest(self) -> str:
        return self.top(MANIFEST)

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

    def chunk(self, rule: str, analysis: str = "{analysis}", whole: str = "{whole}", number: str = "{number}") -> str:
        return self.intermediate(f"shares/{rule}/{analysis}/{whole}/{number}.npz")

    def result(self, section: str, analysis: str, name: str) -> str:
        return self.top(f"{section}/{analysis}/{name}")
