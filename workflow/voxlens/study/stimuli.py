"""Which images of a folder an analysis needs."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from voxlens import limits
from voxlens.files.names import Wanted, stimulus_name
from voxlens.study.setting import Setting


class StimulusImages:
    """In a small folder, those never shown stay, so that a new subject changes no model."""

    def __init__(self, setting: Setting, folder: str | None, wanted: Wanted, shown: Callable[[], Wanted]) -> None:
        self._setting, self.folder, self._not_excluded, self._shown = setting, str(folder), wanted, shown

    @cached_property
    def names(self) -> dict[str, str]:
        """Return each file's stimulus."""
        return {file: stimulus_name(Path(file).name) for file in self._setting.images(self.folder)}

    @cached_property
    def wanted(self) -> Wanted:
        is_small = len(self._not_excluded.among(self.names.values())) <= limits.RSA_STIMULI
        return self._not_excluded if is_small else self._shown()

    def needed(self) -> list[str]:
        files = list(self.names)
        return [files[place] for place in self.wanted.among(self.names.values())]
