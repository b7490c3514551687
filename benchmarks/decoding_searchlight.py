"""The decoding searchlight against nilearn's, on the same simulated input and cores."""

import warnings
from functools import partial

import nibabel as nib
import numpy as np
from sklearn.model_selection import LeaveOneGroupOut

from harness import peak_gigabytes, show, timed
from voxlens.decoding.sample import Sample
from voxlens.decoding.searchlight.search import search
from voxlens.decoding.splits import make_split
from voxlens.parallel import usable_threads
from voxlens.spaces.loading import as_space
from voxlens.stats.options import Correcting
from voxlens.study.config import decoder_settings

CENTRES, PEER_CENTRES, CLASSES, RUNS = 60_000, 200, 8, 12
RADIUS, VOXEL = 6, 3  # Millimetres: 33 voxels.


class Input:
    def __init__(self) -> None:
        rng, depth = np.random.default_rng(0), np.linalg.norm(np.indices((52,) * 3) - 25.5, axis=0)
        self.order = np.argsort(np.argsort(depth, axis=None)).reshape(depth.shape)
        self.labels = np.concatenate([rng.permutation(CLASSES) for _ in range(RUNS)])
        self.runs = np.repeat(np.arange(RUNS), CLASSES)
        responses = rng.standard_normal((len(self.labels), CENTRES), np.float32)
        responses += 0.2 * rng.standard_normal((CLASSES, CENTRES), np.float32)[self.labels]
        self.sample = Sample.from_arrays(responses, self.labels, self.runs).with_responses(
            responses, as_space(self.innermost(CENTRES))
        )

    def innermost(self, count: int) -> nib.Nifti1Image:
        return nib.Nifti1Image(np.uint8(self.order < count), np.diag([VOXEL, VOXEL, VOXEL, 1]))

    def ours(self, kind: str, permutations: int, centres: int = CENTRES, correction: str = "max") -> None:
        members, split = self.sample.space.searchlights(RADIUS)[:centres], make_split("runs", self.sample.trials)
        found = search(self.sample, split, decoder_settings(kind), members, permutations)
        if centres == CENTRES:
            found.maps(Correcting(correction=correction))

    def peer(self, estimator: object) -> float:
        """Time two samples of centres, scale up what grows with them, and credit perfect use of all cores."""
        from nilearn.decoding import SearchLight

        image = self.sample.space.to_image(self.sample.responses)
        image = nib.Nifti1Image(np.nan_to_num(image.dataobj), image.affine)

        def fit(centres: int) -> None:
            light = SearchLight(
                self.innermost(CENTRES),
                self.innermost(centres),
                RADIUS,
                estimator,
                cv=LeaveOneGroupOut(),
            )
            light.fit(image, self.labels, self.runs)

        start, sampled = timed(partial(fit, 4), 2)[0], timed(partial(fit, PEER_CENTRES + 4))[0]
        return start + (sampled - start) * CENTRES / PEER_CENTRES / usable_threads()


if __name__ == "__main__":
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    warnings.simplefilter("ignore")
    data = Input()
    data.ours("ridge", 2, 100)  # Compile first.
    data.ours("svm", 0, 4)
    ours = {
        "Map": timed(partial(data.ours, "ridge", 0), 2)[0],
        "Corrected, 1,000 permutations": timed(partial(data.ours, "ridge", 1000))[0],
    }
    peak = peak_gigabytes()
    ours["Map with `svm`"] = timed(partial(data.ours, "svm", 0, PEER_CENTRES))[0] * CENTRES / PEER_CENTRES
    default, same = data.peer("svc"), data.peer(make_pipeline(StandardScaler(), RidgeClassifier(0.3 * 33)))
    show(
        f"{CENTRES:,} centres, {usable_threads()} cores, peak {peak:.2f} GB. nilearn's map takes {default:,.0f} s with "
        f"its default SVM and {same:,.0f} s with our ridge classifier",
        [
            {
                "Work": work,
                "voxlens, s": seconds,
                "Ratio to the default": default / seconds,
                "Ratio to ridge": same / seconds,
            }
            for work, seconds in ours.items()
        ],
    )
