"""A bag of visual words: dense SIFT, counted against a k-means dictionary."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from voxlens.costs import Cost
from voxlens.errors import InputError, in_prose
from voxlens.models.features import Extractor, Features
from voxlens.models.image_model import Dictionary, DictionaryModel
from voxlens.models.images import Picture, read_grey, resize, with_short_side
from voxlens.options import Distinct, Later, planning
from voxlens.parallel import in_threads
from voxlens.types import Array

SAMPLES_PER_WORD = 60
MIN_SAMPLES, MAX_SAMPLES = 20_000, 1_000_000


class BagOfWordsModel(DictionaryModel):
    kind: Literal["bow"] = "bow"
    words: int = Field(default=4000, ge=8, le=100_000)
    """The size of the dictionary."""
    size: int = Field(default=256, ge=32, le=1024)
    """Images are resized to this short side, in pixels."""
    step: int = Field(default=2, ge=1)
    """Pixels between descriptors."""
    sizes: Distinct[Annotated[int, Field(ge=2)]] = Field(default=(4, 6, 8, 10), min_length=1)
    """The scales, as pixels per SIFT bin; a patch is four bins wide."""
    sift: Literal["voxlens", "opencv"] = "voxlens"
    """Whose SIFT code computes the descriptors."""
    assignment: Later[Literal["hard", "soft"]] = "hard"
    """A descriptor counts for its nearest word, or its nearest five."""
    softness: Later[float] = Field(default=0.25, gt=0)
    """The width of soft assignment's kernel, as a share of the dictionary's mean squared error."""
    pyramid: Later[int] = Field(default=0, ge=0, le=3)
    """Levels of a spatial pyramid; 2 adds 2 × 2 and 4 × 4 cells."""

    @model_validator(mode="after")
    def _a_patch_fits(self) -> Self:
        if 4 * min(self.sizes) >= self.size:
            raise InputError("no patch of these `sizes` fits into an image of this `size`.")
        return self

    def learn(self, images: Sequence[Picture], seed: int, threads: int | None = None) -> Dictionary:
        return learn(images, self, seed, threads)

    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        if dictionary is None:
            raise InputError("A bag of words needs a dictionary. Learn one first.")
        return extractor(self, dictionary)

    @planning
    def cost(self, images: int, learning: bool = False) -> Cost:
        descriptors = (self.size / self.step) ** 2 * len(self.sizes)
        describing = descriptors * (4e-5 if self.sift == "opencv" else 1.5e-6)
        if not learning:
            return Cost(50, 1 + images * (describing + 5e-10 * descriptors * self.words), 1.5e-3 * descriptors)
        samples = min(SAMPLES_PER_WORD * self.words, MAX_SAMPLES)
        return Cost(100 + 1.1e-3 * samples, 1 + images * describing + 4e-8 * samples * self.words, 1e-3 * descriptors)

    @planning
    def describe(self) -> str:
        counting = "its nearest word" if self.assignment == "hard" else "its five nearest words by a Gaussian kernel"
        pyramid = f", in a spatial pyramid of up to {2**self.pyramid} × {2**self.pyramid} cells" if self.pyramid else ""
        return (
            f"a bag of {self.words:,} visual words, learned by k-means from independent images. Images were scaled to "
            f"a short side of {self.size} pixels, and SIFT descriptors (Lowe 2004) taken every {self.step} pixels with "
            f"bins of {in_prose(self.sizes)} pixels, each counting for {counting}{pyramid}"
        )


def descriptors_of(picture: Picture, settings: BagOfWordsModel) -> tuple[Array, Array, Array]:
    """Return an image at the working size, its descriptors and their frames."""
    from voxlens.models.sift import dense_sift

    grey = with_short_side(read_grey(picture), settings.size)
    return grey, *dense_sift(grey, settings.step, settings.sizes, settings.sift)


def learn(images: Sequence[Picture], settings: BagOfWordsModel, seed: int, threads: int | None = None) -> Dictionary:
    """Cluster a sample of descriptors, whose size depends on the words and not on the number of images."""
    from voxlens.models.words import kmeans

    rng = np.random.default_rng(seed)
    wanted = min(max(SAMPLES_PER_WORD * settings.words, MIN_SAMPLES), MAX_SAMPLES)
    quotas = np.bincount(np.resize(rng.permutation(len(images)), wanted), minlength=len(images))

    def sample(source: int) -> tuple[Array, Array]:
        _, descriptors, frames = descriptors_of(images[source], settings)
        chosen = np.sort(np.random.default_rng([seed, source]).permutation(len(frames))[: quotas[source]])
        return descriptors[chosen], np.column_stack([np.full(len(chosen), source), frames[chosen]])

    sampled = in_threads(sample, np.flatnonzero(quotas).tolist(), threads, "descriptors")
    descriptors, origins = map(np.concatenate, zip(*sampled))
    if len(descriptors) < 2 * settings.words:
        raise InputError(
            f"The dictionary images give {len(descriptors)} descriptors, too few for {settings.words} words. "
            "Add images, or lower `words`."
        )
    words, labels, distances = kmeans(descriptors, settings.words, rng, threads)
    examples = _examples(images, settings.size, origins, labels, distances)
    return {"words": words, "error": np.asarray(distances.mean()), "examples": examples}


def _examples(images: Sequence[Picture], side: int, origins: Array, labels: Array, distances: Array) -> Array:
    """Cut out the six best patches of twelve words, from common to rare: (words, 6, 32, 32) bytes."""
    counts = np.bincount(labels)
    ranked = np.argsort(-counts)[: np.sum(counts >= 6)]
    shown = ranked[np.unique(np.linspace(0, len(ranked) - 1, min(12, len(ranked))).astype(int))]
    examples = np.zeros((len(shown), 6, 32, 32), np.uint8)
    for row, word in zip(examples, shown):
        members = np.flatnonzero(labels == word)
        for patch, (source, y, x, size) in zip(row, origins[members[np.argsort(distances[members])]]):
            grey = with_short_side(read_grey(images[source]), side)
            cut = resize(grey[y - 2 * size : y + 2 * size, x - 2 * size : x + 2 * size], 32, 32)
            patch[:] = 255 * (cut - cut.min()) / max(np.ptp(cut), 1e-6)
    return examples


def extractor(settings: BagOfWordsModel, dictionary: Dictionary) -> Extractor:
    from voxlens.models.nearest import WordIndex
    from voxlens.models.words import assign, histogram

    index, softness = WordIndex(dictionary["words"]), None
    if settings.assignment == "soft":
        softness = max(settings.softness * float(dictionary["error"]), 1e-9)

    def extract(picture: Picture) -> Features:
        grey, descriptors, frames = descriptors_of(picture, settings)
        if not len(descriptors):
            raise InputError(f"{picture} has too little contrast for SIFT. Remove it, and exclude its trials.")
        words, weights, error = assign(descriptors, index, softness)
        places = frames[:, :2] / grey.shape
        return Features(histogram(words, weights, places, len(index.words), settings.pyramid), error)

    return extract
