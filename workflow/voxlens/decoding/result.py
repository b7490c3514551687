"""What a decoding analysis found."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from voxlens.datasets.dataset import Dataset
from voxlens.decoding.decoded import load_outcomes
from voxlens.decoding.decoder import Effort
from voxlens.decoding.kinds import DECODERS
from voxlens.decoding.result_files import DecodingFiles
from voxlens.decoding.sample import Sample
from voxlens.errors import InputError
from voxlens.report.shown import ShownResult
from voxlens.results.result import Table
from voxlens.results.units import ALL, unit_of

if TYPE_CHECKING:
    from voxlens.report.account import Account
    from voxlens.report.data import DataReport
    from voxlens.report.figures import Figures


class DecodingResult(ShownResult[DecodingFiles]):
    """What a decoding analysis found. The tables have the names and columns of [the workflow's files](results.md).

    Attributes
    ----------
    group : DataFrame
        The mean score of each region, split and decoder, with its 95% interval, chance and corrected p.
    scores : DataFrame
        The same for each subject. Under the `subjects` split, there is a row for all too.
    predictions : DataFrame
        One row for each test trial of each fold. `trial` counts from 1.
    pairwise, comparisons, curves, clusters, confounds, leave_two_out : DataFrame
        The other tables, each empty where the analysis has none.
    folds : DataFrame
        Each fold's `accuracy`, as scikit-learn's `cross_val_score` gives it, and its `n_test`.
    confusion : DataFrame of shape (classes, classes)
        How often a true class (row) was taken for each (column), summed over subjects. With several regions, splits or
        decoders, each has its own rows.
    null : array of shape (permutations,)
        The scores of the refits to permuted labels. With several, a dict by subject, split, decoder, region and
        direction.
    patterns : dict from class to image
        Where each class's signal lies in one subject, from a fit of the first decoder to all trials that is made on
        first use: activation patterns (Haufe et al. 2014), or for `CNN` gradient × input. Without a mask or images,
        each is an array of shape (voxels,).
    maps : dict from name to image
        Searchlight maps, such as `auto_runs_accuracy`. They are the group's, or the one subject's.
    subjects : dict from name to result
        Each subject's rows and maps, as a result of the same type.
    finding : str
        What the report's first screen says. A notebook shows it with the figure.
    """

    described_by = DecodingFiles

    group = Table()
    scores = Table()
    pairwise = Table()
    comparisons = Table()
    curves = Table()
    clusters = Table()
    confounds = Table()
    leave_two_out = Table()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        table = self.table("predictions")
        if not (rows := self.held.get("rows")):
            return table
        # Where subjects were given in one array, trials are its rows.
        return table.assign(trial=[rows[who][trial - 1] + 1 for who, trial in zip(table["subject"], table["trial"])])

    def _varying(self, *columns: str) -> list[str]:
        return [
            name for name in (*columns, "split", "direction", "decoder", "region") if self.scores[name].nunique() > 1
        ]

    @cached_property
    def folds(self) -> pd.DataFrame:
        if (rows := self.predictions).empty or rows["rank"].isna().all():
            return pd.DataFrame()
        is_apart = ALL not in set(self.scores["subject"])
        keys = [*self._varying(*(["subject"] if is_apart else [])), "fold"]
        hits = rows.assign(hit=rows["rank"] == 1).groupby(keys, sort=False)["hit"]
        return hits.agg(accuracy="mean", n_test="size").reset_index()

    @cached_property
    def confusion(self) -> pd.DataFrame:
        if (rows := self.table("confusion")).empty:
            return rows
        counts = rows.pivot_table("count", [*self._varying(), "true"], "predicted", "sum", fill_value=0)
        return counts.reindex(columns=sorted({*rows["true"], *rows["predicted"]}), fill_value=0)

    @cached_property
    def null(self) -> Any:
        nulls = {
            (file.subject, file.split, file.decoder, *place): np.array(decoded.null)
            for file in self.files.decoded
            if self.unit in (None, unit_of(file.subject))
            for place, decoded in load_outcomes(file.path).items()
            if decoded
        }
        return next(iter(nulls.values())) if len(nulls) == 1 else nulls

    @cached_property
    def patterns(self) -> dict[Any, Any]:
        from voxlens.decoding.foreign import ForeignDecoder
        from voxlens.decoding.saved import Trained

        files, subject = self.files, self.only_subject
        if files.numeric:
            raise InputError("Patterns are mapped for classes, and this target holds numbers.")
        sample = Sample.of({subject: Dataset.load(files.datasets[subject])}, files.target)
        decoder = self.held.get("decoder") or DECODERS.of(files.first_decoder, "The first decoder")
        if isinstance(decoder, ForeignDecoder):
            maps = decoder.maps(sample)
        else:
            maps = Trained.on(sample, decoder, Effort()).maps(sample)
        labels = self.held.get("labels", {})
        return {
            labels.get(name, str(name)): self.as_given(sample.space.to_image(values, sample.simulated))
            for name, values in zip(sample.classes, maps)
        }

    def account(self, data: "DataReport", figures: "Figures") -> "Account[DecodingFiles]":
        from voxlens.decoding.words.account import DecodingAccount

        return DecodingAccount(self, data, figures)

    @classmethod
    def methods(cls, accounts: Sequence[Any]) -> list[str]:
        from voxlens.decoding.words.methods import decoding_methods

        return decoding_methods(accounts)
