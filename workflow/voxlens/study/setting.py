"""What all parts of a study's plan share: its config, its folders and its files."""

from pathlib import Path

from voxlens.caching import cached
from voxlens.errors import InputError
from voxlens.models.images import find_images
from voxlens.seeds import derive_seed, digest
from voxlens.study.demo import Demo
from voxlens.study.job import Job
from voxlens.study.layout import Layout
from voxlens.study.options import Config
from voxlens.study.provenance import code_hash, stamp


class Setting:
    """Files are looked at only on demand, and once, so that a cluster job touches only its own."""

    def __init__(self, config: Config) -> None:
        self.config, self.layout = config, Layout(config.output)
        self.holds_gpu = False  # Do the networks' jobs ask for one? The runner knows where they will run.
        self.demo = Demo(config.demo, config.seed) if config.demo else None

    def seed(self, *names: object) -> int:
        return derive_seed(self.config.seed, *names)

    def is_simulated(self, path: str | None) -> bool:
        """Will the demo write this file? Then it cannot be looked at yet."""
        return bool(self.demo and path and Path(path).is_relative_to(self.demo.folder))

    @cached
    def images(self, folder: str) -> list[str]:
        if not (self.demo and self.is_simulated(folder)):
            return find_images(folder)
        if files := [file for file in self.demo.images if Path(file).is_relative_to(folder)]:
            return files
        raise InputError(f"The demo simulates no images in {folder}.")

    @cached
    def recipe(self, job: Job) -> str:
        """Hash all that decides a job's output, apart from other jobs' outputs: options, code and the user's files."""
        step = job.step
        code = code_hash(tuple(step.modules()), step.assets, step.reads_surfaces) if step.depends_on_code else None
        return digest(step.settings(), code, stamp(file for file in step.given() if not self.is_simulated(file)))[:32]

    def refuse_among_results(self, *files: str) -> None:
        """Refuse an input where results are written, as a job might replace it."""
        layout = self.layout
        written = [layout.manifest, layout.report, layout.published]
        written += [layout.contrasts] if self.config.contrasts else []
        written += [layout.result(section, name, "") for section, name, _ in self.config.analyses]
        root = Path(layout.root)
        places = [root.resolve() / Path(place).relative_to(root) for place in written]
        for file in files:
            if any(map(Path(file).resolve().is_relative_to, places)):
                raise InputError(f"{file} is an input, but lies where this study writes. Move it, or change `output`.")
