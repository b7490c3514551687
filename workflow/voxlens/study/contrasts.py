"""A study's contrasts: their checks, any matched copies of their analyses, and the one job that tests them all."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from voxlens.errors import InputError, Problems, in_prose, listing, suggestion
from voxlens.stats.contrasts import smallest_p
from voxlens.stats.pvalues import ALPHA
from voxlens.study.analysis import Analysis
from voxlens.study.datasets import RDMData, ResponseData
from voxlens.study.entries import refuse_unlike
from voxlens.study.job import Job
from voxlens.study.matching import Matching
from voxlens.study.options import ContrastOptions
from voxlens.study.people import People
from voxlens.study.setting import Setting
from voxlens.study.steps.contrast_effects import Contrast, ContrastEffects


class Contrasts:
    def __init__(self, setting: Setting, analyses: Iterable[Analysis]) -> None:
        self.setting, self.options = setting, setting.config.contrasts
        self.analyses = {analysis.name: analysis for analysis in analyses}
        self.table = setting.layout.contrasts if self.options else None
        self._matchings: dict[str, Matching] = {}  # By contrast.
        by_data: dict[tuple[object, ...], Matching] = {}  # Contrasts of the same data share their copies.
        for name, options in self.options.items():
            own = {each: self.analyses[each] for each in options.analysis}
            if options.compares_data and all(isinstance(each.data, ResponseData) for each in own.values()):
                if (key := (options.analysis, options.between, options.groups)) not in by_data:
                    by_data[key] = Matching(own, name, self._people(name), setting.seed(name, "matching"))
                self._matchings[name] = by_data[key]
        self.matchings = list(by_data.values())
        self.copies = [copy for matching in self.matchings for copy in matching.copies.values()]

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
        refuse_unlike([analysis.measured() for analysis in analyses])
        people = self._people(name)
        if len(people.subjects) < 2:
            raise InputError("it needs two subjects or more, who are in all of its analyses.")
        if isinstance((first := analyses[0]).data, ResponseData) and not first.data.is_simulated:
            sizes = list(map(first.regions.sizes, people.subjects))
            for pair in combinations(options.regions, 2):
                if sum(all(theirs.get(region) for region in pair) for theirs in sizes) < 2:
                    raise InputError(f"fewer than two subjects have both {' and '.join(pair)}. Leave one out.")
        if people.participants:
            self.setting.refuse_among_results(people.participants)
            if min(counts := people.groups().sizes) < 2:
                raise InputError(f"its groups have {listing(counts)} subjects. Each needs two or more.")

    def notes(self) -> Iterator[str]:
        for name, options in self.options.items():
            people = self._people(name)
            sizes = people.groups().sizes if options.between else [len(people.subjects)]
            if (floor := smallest_p(*sizes)) > ALPHA:
                yield (
                    f"The contrast {name} cannot be significant: {in_prose(sizes)} subjects allow no p below "
                    f"{floor:.3g}. It takes {'seven' if options.between else 'six'} or more."
                )
            matching = self._matchings.get(name)
            if matching and matching.withheld:
                yield f"The contrast {name} will have no p-value, as {matching.withheld}."
            elif matching and matching.is_used:
                yield f"The contrast {name} will use matched data: {matching.describe()}."
            elif options.compares_data and not matching:
                yield (
                    f"The contrast {name} is of RDMs, which do not tell how much data they came from. It holds only "
                    "if both sides had equal amounts."
                )

    def _people(self, name: str) -> People:
        analyses = [self.analyses[each] for each in self.options[name].analysis]
        return People(
            options=self.options[name],
            subjects=sorted(set.intersection(*(set(analysis.options.subjects) for analysis in analyses))),
            participants=analyses[0].data.source.participants if self.options[name].between else None,
        )

    def contrast(self, name: str) -> Contrast:
        matching = self._matchings.get(name)
        used = matching if matching and matching.is_used else None
        return Contrast(
            **vars(self._people(name)),
            effects={each: self.analyses[each].effects() for each in self.options[name].analysis},
            matched_effects={each: copy.effects() for each, copy in used.copies.items()} if used else {},
            matched=used.describe() if used else None,
            withheld=matching.withheld if matching else None,
            seed=self.setting.seed(name),
        )

    def jobs(self) -> Iterator[Job]:
        for matching in self.matchings:
            yield from matching.jobs()
        if self.table:
            yield ContrastEffects.plan(self)


def _cells(analysis: Analysis) -> dict[str, list[str] | None]:
    """List what an analysis gives each subject a score for, with None for what is not known yet."""
    regions: list[str] | None = None
    if isinstance(analysis.data, RDMData):
        regions = analysis.data.regions()
    elif not analysis.data.is_simulated:
        named = (name for subject in analysis.options.subjects for name in analysis.regions.sizes(subject))
        regions = list(dict.fromkeys(named))
    return {"regions": regions, **analysis.cells()}
