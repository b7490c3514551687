"""A checked config, and all the jobs that it asks for."""

from collections.abc import Iterator
from functools import cached_property

from voxlens.datasets.reader import Reader
from voxlens.datasets.region_rdms import RegionRDMs
from voxlens.errors import Problems
from voxlens.study.check_images import ImageInspection
from voxlens.study.config import load_config
from voxlens.study.confounds import ConfoundChecks
from voxlens.study.contrasts import Contrasts
from voxlens.study.datasets import Data, RDMData, ResponseData
from voxlens.study.decoding import Decoding
from voxlens.study.encoding import EncodingAnalysis
from voxlens.study.job import Job
from voxlens.study.matching import with_copies
from voxlens.study.models import Vision
from voxlens.study.rsa import Comparison, RDMComparison
from voxlens.study.rsa_responses import ResponseComparison
from voxlens.study.setting import Setting
from voxlens.study.sharing import SharedJob
from voxlens.study.summary import Summary
from voxlens.types import Facts


class Study:
    def __init__(self, given: Facts) -> None:
        self.config = config = load_config(given)
        self.setting = setting = Setting(with_copies(config))
        self.layout, self.vision = setting.layout, Vision(setting)

        self.data: dict[str, Data] = {}
        for name, source in config.datasets.items():
            if isinstance(source, Reader):
                self.data[name] = ResponseData(setting, name, source)
            elif isinstance(source, RegionRDMs):
                self.data[name] = RDMData(setting, name, source)
        self.responses = {name: data for name, data in self.data.items() if isinstance(data, ResponseData)}

        self.decoding = {
            name: Decoding(setting, name, self.responses[options.dataset]) for name, options in config.decoding.items()
        }
        self.rsa: dict[str, Comparison] = {}
        for name, options in config.rsa.items():
            kind = ResponseComparison if options.dataset in self.responses else RDMComparison
            self.rsa[name] = kind(setting, name, self.data[options.dataset], self.vision)
        self.maps = {
            name: analysis
            for name, analysis in self.rsa.items()
            if isinstance(analysis, ResponseComparison) and analysis.map_units
        }
        self.accuracy_maps = {name: analysis.maps for name, analysis in self.decoding.items() if analysis.maps}
        self.encoding = {
            name: EncodingAnalysis(setting, name, self.responses[options.dataset], self.vision)
            for name, options in config.encoding.items()
        }
        self.confounds = ConfoundChecks(setting, self.decoding)
        self.contrasts = Contrasts(setting, self.decoding, self.rsa)
        # The rules run the contrasts' matched copies too, which have no section in the report.
        copies = self.contrasts.copies.items()
        self.all_decoding = self.decoding | {name: copy for name, copy in copies if isinstance(copy, Decoding)}
        self.all_rsa = self.rsa | {name: copy for name, copy in copies if isinstance(copy, Comparison)}
        self.summary = Summary(
            setting, self.data, self.decoding, self.rsa, self.encoding, self.confounds, self.contrasts
        )

    def check(self) -> list[str]:
        """Look at all inputs before any job, and raise every fault at once. Returns notes for the user."""
        problems = Problems()
        for data in self.data.values():
            data.check(problems)
        for decoding in self.decoding.values():
            decoding.check(problems)
        inspection = ImageInspection(self.setting, problems)
        for comparison in self.rsa.values():
            comparison.check(problems, inspection)
        for encoding in self.encoding.values():
            encoding.check(problems, inspection)
        self.summary.check(problems)
        problems.raise_all()
        self.contrasts.check(problems)
        problems.raise_all()
        analyses: list[Decoding | Comparison | EncodingAnalysis] = [
            *self.decoding.values(),
            *self.rsa.values(),
            *self.encoding.values(),
        ]
        notes = [note for data in self.data.values() for note in data.notes()]
        notes += self.contrasts.notes()
        return notes + list(dict.fromkeys(note for analysis in analyses for note in analysis.notes()))

    @cached_property
    def shared(self) -> dict[str, list[SharedJob]]:
        """List, by their rule, the jobs that several small subjects share."""
        return {
            "import_dataset": [job for data in self.responses.values() for job in data.shared_jobs()],
            "decode_linear": [job for decoding in self.all_decoding.values() for job in decoding.shared_jobs()],
            "partition_regions": [job for comparison in self.all_rsa.values() for job in comparison.shared_jobs()],
        }

    @cached_property
    def parts(self) -> dict[str, list[Job]]:
        """List the jobs by what they are for, each after those whose outputs it reads."""
        parts = {f"import {name}": list(data.jobs()) for name, data in self.data.items()}
        parts["image models"] = list(self.vision.jobs())
        parts |= {f"decoding {name}": list(analysis.jobs()) for name, analysis in self.decoding.items()}
        for name in self.confounds.tables:
            parts[f"decoding {name}"].append(self.confounds.decode_confounds(name))
        for comparison in self.rsa.values():
            parts.setdefault(f"rsa {comparison.options.family}", []).extend(comparison.jobs())
        parts |= {f"encoding {name}": list(analysis.jobs()) for name, analysis in self.encoding.items()}
        parts["contrasts"], parts["report"] = list(self.contrasts.jobs()), list(self.summary.jobs())
        parts = {part: [each for job in jobs for each in (*job.shares, job)] for part, jobs in parts.items()}
        needed = {path for jobs in parts.values() for job in jobs for path in job.inputs}
        return {"simulation": list(self._simulations(needed))} | parts

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for jobs in self.parts.values() for job in jobs]

    def _simulations(self, needed: set[str]) -> Iterator[Job]:
        if not self.setting.demo:
            return
        subjects = dict.fromkeys(subject for data in self.data.values() for subject in data.subjects)
        possible = list(self.setting.demo.jobs(subjects))
        needed = needed.union(*(job.inputs for job in possible if needed.intersection(job.outputs)))
        yield from (job for job in possible if needed.intersection(job.outputs))
