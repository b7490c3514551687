"""Where a model comparison's files lie."""

from collections.abc import Sequence

from voxlens.study.layout import Layout


class ComparisonLayout(Layout):
    def rsa(self, name: str, analysis: str = "{analysis}") -> str:
        return self.result("rsa", analysis, name)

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
