import numpy as np
import pandas as pd
import pytest

from voxlens.decoding.sample import Sample
from voxlens.spaces.loading import as_space


@pytest.fixture
def simulate():
    """Four classes of four words, in runs. Signals are tied to the class or to the word; `mixed` rotates subjects."""

    def make(by_class=0.0, by_word=0.0, subjects=1, runs=4, shape=(6, 5, 4), mixed=False, seed=0):
        rng, voxels = np.random.default_rng(seed), int(np.prod(shape))
        patterns = by_class * rng.normal(size=(4, voxels)).repeat(4, axis=0) + by_word * rng.normal(size=(16, voxels))
        tables, parts = [], []
        for subject in range(subjects):
            words = np.concatenate([rng.permutation(16) for _ in range(runs)])
            mixing = np.linalg.qr(rng.normal(size=(voxels, voxels)))[0] if mixed else np.eye(voxels)
            parts.append(patterns[words] @ mixing + rng.normal(size=(len(words), voxels)))
            columns = {
                "subject": subject,
                "run": np.arange(len(words)) // 16 + 1,
                "stimulus": words,
                "label": words // 4,
            }
            tables.append(pd.DataFrame(columns).astype(str).assign(trial=np.arange(len(words)) + 1))
        trials = pd.concat(tables, ignore_index=True)
        return Sample(np.concatenate(parts).astype(np.float32), trials, as_space(np.ones(shape)))

    return make
