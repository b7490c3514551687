from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.distance import pdist

from samples import texture, write_pictures
from voxlens.errors import InputError
from voxlens.models.features import write_features
from voxlens.models.images import find_images, on_one_scale, read_grey
from voxlens.models.rdms import feature_rdm, stored_rdm
from voxlens.study.config import model_settings

CLEAN = texture(0, (40, 60))


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(CLEAN)).save(path, exif=exif)


FORMS = {
    "grey.png": Image.fromarray(CLEAN).save,
    "colour.BMP": Image.fromarray(CLEAN).convert("RGB").save,
    "alpha.png": Image.fromarray(CLEAN).convert("RGBA").save,
    "palette.gif": Image.fromarray(CLEAN).save,
    "deep.png": Image.fromarray(CLEAN.astype(np.uint16) * 257).save,
    "float.tif": Image.fromarray(CLEAN.astype(np.float32) / 255).save,
    "rotated.png": rotated,
}


@pytest.mark.parametrize("name", FORMS)
def test_images_as_people_have_them_read_as_the_clean_one(tmp_path, name):
    FORMS[name](tmp_path / name)
    assert_allclose(read_grey(*find_images(tmp_path)), CLEAN / 255, atol=1e-6)


def test_what_hides_under_transparency_is_not_seen(tmp_path):
    alpha = np.where(np.arange(60) < 30, 255, 0).astype(np.uint8) * np.ones((40, 1), np.uint8)
    Image.fromarray(np.dstack([CLEAN, alpha])).save(tmp_path / "cut out.png")
    assert_allclose(read_grey(tmp_path / "cut out.png"), np.where(alpha, CLEAN / 255, 0.5), atol=1e-6)


def test_system_files_are_passed_over(tmp_path):
    write_pictures(tmp_path, ["img10", "img2"], 0)
    for name in ("Thumbs.db", "._img2.png", ".DS_Store", "__MACOSX/img2.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"junk")
    assert [Path(path).name for path in find_images(tmp_path)] == ["img2.png", "img10.png"]


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (Image.new("L", (50, 50), 90).save, "is blank"),
        (Image.fromarray(CLEAN[:8, :8]).save, "is 8 × 8"),
        (lambda path: path.write_bytes(b"junk"), "cannot be read"),
    ],
)
def test_a_bad_image_is_named_and_leaves_no_features(tmp_path, write, cause):
    write(path := tmp_path / "bad.png")
    with pytest.raises(InputError, match=f"bad.png {cause}"):
        write_features(tmp_path / "features.h5", [path], model_settings("pixels").extractor())
    assert list(tmp_path.iterdir()) == [path]


def test_one_picture_at_two_sizes_gives_nearly_the_same_features(tmp_path):
    Image.fromarray(CLEAN).save(tmp_path / "a.png")
    Image.fromarray(CLEAN).resize((180, 120), Image.Resampling.LANCZOS).save(tmp_path / "b.png")
    Image.fromarray(texture(1)).save(tmp_path / "c.png")
    write_features(tmp_path / "features.h5", find_images(tmp_path), model_settings("gabor").extractor())
    same, *different = stored_rdm(tmp_path / "features.h5", "correlation", "")[0].pairs("abc")
    assert same < min(different) / 50


def test_gabor_energy_peaks_at_a_gratings_orientation_and_frequency(tmp_path):
    Image.fromarray(np.uint8(127 + 100 * np.sin(np.indices((128, 128))[0] * 2 * np.pi / 16))).save(
        tmp_path / "bars.png"
    )
    energy = model_settings("gabor").extractor()(tmp_path / "bars.png").values.mean(axis=(1, 2))
    assert divmod(energy.argmax(), 8) == (2, 4)


@pytest.mark.parametrize(
    ("distance", "metric", "scale"), [("correlation", "correlation", 1), ("euclidean", "sqeuclidean", 50)]
)
def test_feature_rdms_match_scipy_from_disk(tmp_path, rng, distance, metric, scale):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["f"] = values = 1000 + rng.normal(size=(4, 50))
        assert_allclose(feature_rdm("abcd", file["f"], distance).pairs("abcd"), pdist(values, metric) / scale)


def test_categories_come_from_a_column_or_from_groups():
    trials = pd.DataFrame({"stimulus": list("abcab"), "kind": list("xyxxy")})
    by_column = model_settings("category", column="Kind").read(trials)
    by_groups = model_settings("category", groups={"x": ["c", "a"], "y": ["b"]}).read()
    assert list(by_column.pairs("abc")) == list(by_groups.pairs("abc")) == [1, 0, 1]
    with pytest.raises(InputError, match="more than one kind"):
        model_settings("category", column="kind").read(trials.assign(kind=list("xyxyy")))


def test_linked_folders_are_searched_once(tmp_path):
    write_pictures(tmp_path / "elsewhere", ["b"], 0)
    write_pictures(tmp_path / "stimuli", ["a"], 1)
    (tmp_path / "stimuli/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "stimuli")
    assert find_images(tmp_path / "stimuli") == [str(tmp_path / "stimuli" / name) for name in ("a.png", "more/b.png")]


def test_a_dark_16_bit_image_stays_dark_beside_a_bright_one(tmp_path):
    for name, gain in (("bright", 257), ("dark", 16), ("darker", 1)):
        Image.fromarray(CLEAN.astype(np.uint16) * gain).save(tmp_path / f"{name}.png")
    Image.fromarray(CLEAN).save(tmp_path / "plain.png")
    found = [read_grey(path) for path in on_one_scale(find_images(tmp_path))]
    assert_allclose(found, np.multiply.outer([1, 16 / 257, 1 / 257, 1], CLEAN / 255), atol=1e-6)
