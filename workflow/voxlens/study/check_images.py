"""Check that images can be read, and that no dictionary image is a stimulus."""

import numpy as np

from voxlens.errors import InputError, Problems, listing
from voxlens.models.images import thumbnail
from voxlens.parallel import in_threads
from voxlens.study.setting import Setting
from voxlens.types import Array

_SAME_PICTURE = 0.998  # The correlation of thumbnails above which two files show one picture.


class ImageInspection:
    def __init__(self, setting: Setting, problems: Problems) -> None:
        self.setting, self.problems = setting, problems
        self._seen: dict[str, Array | None] = {}

    def thumbnails(self, images: list[str]) -> dict[str, Array]:
        """Decode images, each once, noting those that fail."""
        new = [path for path in images if path not in self._seen and not self.setting.is_simulated(path)]
        self._seen |= zip(new, in_threads(self._look, new))
        return {path: small for path in images if (small := self._seen.get(path)) is not None}

    def _look(self, path: str) -> Array | None:
        with self.problems.noting():
            return thumbnail(path)
        return None

    def refuse_overlap(self, dictionary: str, folder: str, images: list[str]) -> None:
        stimuli, others = self.thumbnails(images), self.thumbnails(self.setting.images(dictionary))
        copies = set(images) & set(self.setting.images(dictionary))
        if stimuli and others:
            likeness = np.array(list(others.values())) @ np.array(list(stimuli.values())).T
            copies |= {path for path, best in zip(others, likeness.max(axis=1)) if best > _SAME_PICTURE}
        if copies:
            raise InputError(
                f"The dictionary images {listing(sorted(copies), 3)} are also stimuli in {folder}. "
                "A dictionary must come from other photographs; remove them from it."
            )
