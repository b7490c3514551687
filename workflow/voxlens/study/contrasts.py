"""A study's contrasts: their checks, and the one job that tests them all."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations

from voxlens.errors import InputError, Problems, listing, suggestion
from voxlens.study.datasets import RDMData
from voxlens.study.decoding import Decoding
from voxlens.study.job import Job
from voxlens.study.options import ContrastOptions
from voxlens.study.rsa import Comparison
from voxlens.study.rsa_responses import ResponseComparison
from voxlens.study.setting import Setting
from voxlens.study.tasks.contrasts import Contrast, ContrastEffects, EffectFiles

Analysis = Decoding | Comparison


class Contrasts:
    def __init__(self, setting: Setting, decoding: Mapping[str, Decoding], rsa: Mapping[str, Comparison]) -> None:
        self.setting, self.options = setting, setting.config.contrasts
        self.analyses: dict[str, Analysis] = {**decoding, **rsa}
        self.table = setting.layout.contrasts if self.options else None

    def check(self, problems: Problems) -> None:
        """Call this once the analyses themselves have passed."""
        for name, options in self.options.items():
            with problems.noting(f"contrasts.{name}"):
                self._check(name, options)

    def _check(self, name: str, options: ContrastOptions) -> None:
        analyses = [self.analyses[each] for each in options.analysis]
        cells = list(map(_cells, analyses))
        for kind, wanted in (("regions", options.regions), ("decoders", options.decoders)):
            for level in wanted:
                if cells[0][kind] is not None and level not in (known := cells[0][kind] or []):
                    raise InputError(f"'{level}' is not among its {kind}. {suggestion(level, known)}")
        for kind, ours in cells[0].items():
            if ours and (theirs := cells[-1].get(kind)) is not None and set(ours).isdisjoint(theirs):
                raise InputError(f"its analyses have no {kind} in common. Give both the same.")
        if len({analysis.design.is_numeric for analysis in analyses if isinstance(analysis, Decoding)}) > 1:
            raise InputError("an accuracy cannot be compared with a correlation. Name two analyses of one kind.")
        contrast = self._contrast(name)
        if len(contrast.subjects) < 2:
            raise InputError("it needs two subjects or more, who are in all of its analyses.")
        if isinstance(first := analyses[0], Decoding | ResponseComparison) and not first.data.is_simulated:
            sizes = list(map(first.regions.sizes, contrast.subjects))
            for pair in combinations(options.regions, 2):
                if sum(all(theirs.get(region) for region in pair) for theirs in sizes) < 2:
                    raise InputError(f"fewer than two subjects have both {' and '.join(pair)}. Leave one out.")
        if contrast.participants:
            self.setting.refuse_among_results(contrast.participants)
            in_first = list(contrast.groups()[0].values())
            if min(counts := [in_first.count(True), in_first.count(False)]) < 2:
                raise InputError(f"its groups have {listing(counts)} subjects. Each needs two or more.")

    def _contrast(self, name: str) -> Contrast:
        options, effects = self.options[name], {}
        for each in options.analysis:
            analysis = self.analyses[each]
            if isinstance(analysis, Decoding):
                effects[each] = EffectFiles(subjects=analysis.tables["scores"], group=analysis.tables["group"])
            else:
                effects[each] = EffectFiles(
                    subjects=analysis.similarity_tables["similarity"], resampled=self.setting.layout.resampled(each)
                )
        participants = self.analyses[options.analysis[0]].data.source.participants if options.between else None
        subjects = set.intersection(*(set(self.analyses[each].options.subjects) for each in options.analysis))
        return Contrast(
            options=options,
            subjects=sorted(subjects),
            effects=effects,
            participants=participants,
            seed=self.setting.seed(name),
        )

    @cache
    def contrast_effects(self) -> Job:
        contrasts = {name: self._contrast(name) for name in self.options}
        return Job("contrast_effects", ContrastEffects(contrasts=contrasts, table=str(self.table)))

    def jobs(self) -> Iterator[Job]:
        if self.table:
            yield self.contrast_effects()


def _cells(analysis: Analysis) -> dict[str, list[str] | None]:
    """List what an analysis gives each subject a score for, with None for what is not known yet."""
    regions: list[str] | None = None
    if isinstance(analysis.data, RDMData):
        regions = analysis.data.regions()
    elif isinstance(analysis, Decoding | ResponseComparison) and not analysis.data.is_simulated:
        regions = [name for subject in analysis.options.subjects for name in analysis.regions.sizes(subject)]
    if not (analysis.has_scores if isinstance(analysis, Decoding) else analysis.region_units):
        raise InputError(f"{analysis.name} has only searchlights. Give it `regions` or an `atlas`.")
    if not isinstance(analysis, Decoding):
        return {"regions": regions, "models": list(analysis.models), "measures": list(analysis.options.similarity)}
    if not (splits := [split for split in analysis.design.splits if "pooled" not in split]):
        raise InputError(f"{analysis.name} pools its subjects, so none has a score of their own. Add another split.")
    return {
        "regions": regions and list(dict.fromkeys(regions)),
        "decoders": list(analysis.design.decoders),
        "splits": splits,
    }
