"""Where an encoding analysis's files lie."""

from voxlens.study.layout import Layout


class EncodingLayout(Layout):
    def encoding(self, name: str, analysis: str = "{analysis}") -> str:
        return self.result("encoding", analysis, name)

    def encoded(self, suffix: str, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"encoding/{analysis}/{unit}.{suffix}")

    def region_draws(self, analysis: str = "{analysis}", unit: str = "{unit}") -> str:
        return self.intermediate(f"encoding/{analysis}/{unit}/regions.npz")
