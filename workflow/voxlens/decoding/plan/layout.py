"""Where a decoding analysis's files lie."""

from voxlens.study.layout import Layout


class DecodingLayout(Layout):
    def decoding(self, name: str, analysis: str = "{analysis}") -> str:
        return self.result("decoding", analysis, name)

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

    def scored(self, analysis: str = "{analysis}") -> str:
        return self.intermediate(f"decoding/{analysis}/procedures.json")

    def searched(
        self, suffix: str, analysis: str, decoder: str = "{decoder}", split: str = "{split}", unit: str = "{unit}"
    ) -> str:
        return self.intermediate(f"searchlights/{analysis}/{decoder}/{split}/{unit}.{suffix}")

    def pairs(self, analysis: str = "{analysis}", subject: str = "{subject}") -> str:
        return self.intermediate(f"pairs/{analysis}/sub-{subject}.json")

    def saved(
        self, suffix: str, analysis: str = "{analysis}", subject: str = "{subject}", decoder: str = "{decoder}"
    ) -> str:
        return self.decoding(f"sub-{subject}/{decoder}{suffix}", analysis)
