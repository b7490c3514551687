"""Our image models as scikit-learn transformers."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from voxlens.errors import InputError
from voxlens.interface.estimator import Configured
from voxlens.models.bow import BagOfWordsModel
from voxlens.models.features import extracted
from voxlens.models.hmax import HMAXModel
from voxlens.models.image_model import DictionaryModel
from voxlens.models.images import Picture, find_images, from_arrays, on_one_scale
from voxlens.types import Array


class ImageTransformer(TransformerMixin, Configured):
    workflow_only = ("dictionary_images", "dictionary_seed", "distance")
    extras: ClassVar = {
        "seed": (0, "Another value draws another dictionary."),
        "threads": (None, "How many images are handled at once; by default one for each processor."),
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the dictionary. For a model of the brain, give photographs that are not the stimuli.

        Parameters
        ----------
        X : a folder, or a sequence of files or of arrays of shape (height, width) or (height, width, 3)
            The images. A folder's come in the natural order of their paths.
        y : ignored
            Only for pipelines.
        """
        model: DictionaryModel = self._options()
        self.dictionary_ = model.learn(_pictures(X), self.seed, self.threads) if model.learns else {}
        return self

    def transform(self, X: Any) -> Array:
        """Return the images' features.

        Parameters
        ----------
        X : a folder, or a sequence of files or of arrays
            The images, as in `fit`. They may differ in size.

        Returns
        -------
        array of shape (images, features)
            One row for each image, in their order.
        """
        check_is_fitted(self)
        found = extracted(_pictures(X), self._options().extractor(self.dictionary_), self.threads)
        return np.array([features.values.ravel() for features in found], np.float32)


class HMAX(ImageTransformer):
    """HMAX as Mutch and Lowe (2008) specify it."""

    options = HMAXModel


class BagOfWords(ImageTransformer):
    """Dense SIFT descriptors, counted against a k-means dictionary of visual words."""

    options = BagOfWordsModel


def _pictures(images: Any) -> Sequence[Picture]:
    images = find_images(str(images)) if isinstance(images, str | PathLike) else list(images)
    if not images:
        raise InputError("There are no images. Give a folder, files or arrays.")
    if all(isinstance(image, str | PathLike) for image in images):
        return on_one_scale(list(map(str, images)))
    return from_arrays(images)
