from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from samples import save_image
from voxlens.errors import InputError
from voxlens.spaces.atlases import read_atlas
from voxlens.spaces.label_images import as_labels, as_mask
from voxlens.spaces.loading import as_space

SPACE = as_space(np.ones((9, 4, 4)))
THIRDS = np.indices(SPACE.mask.shape)[0] // 3 + 1
PLACES = np.moveaxis(np.indices((40, 40, 40)), 0, -1)
SHIFT = (0.3, -0.2, 0.1)


def ball(radius):
    return np.linalg.norm(PLACES - 20, axis=-1) <= radius


def parcels(count):
    """Regions around random seeds, inside a ball."""
    seeds = np.random.default_rng(0).permutation(PLACES[ball(16)])[:count]
    return (KDTree(seeds).query(PLACES)[1] + 1) * ball(17)


@pytest.mark.parametrize("scale", [1, 100, 255, 17])
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("radius", [1.5, 3, 12])
def test_an_interpolated_mask_keeps_its_size(scale, order, radius):
    blurred = ndimage.shift(scale * ball(radius).astype(np.float32), SHIFT, order=order)
    assert (as_mask(blurred) != ball(radius)).sum() < 0.08 * ball(radius).sum()


@pytest.mark.parametrize("scale", [1, 100, 255])
def test_a_splines_overshoot_does_not_move_the_cut(scale):
    coarser = ndimage.affine_transform(scale * ball(3.5).astype(np.float32), [1.5] * 3)
    assert (as_mask(coarser) == (coarser >= scale / 2)).all()


@pytest.mark.parametrize(("scale", "peak"), [(1, 100), (100, 100), (100, 83)])
def test_a_probability_map_is_cut_at_one_half(scale, peak):
    smooth = ndimage.gaussian_filter(1.0 * ball(8), 2)
    probability = (peak * smooth / smooth.max()).round() / 100
    assert (as_mask(scale * probability) == (probability >= 0.5)).all()


def test_in_other_images_all_that_is_not_zero_counts(rng):
    field = ndimage.gaussian_filter(rng.normal(size=PLACES.shape[:3]), 2)
    field /= field.std()
    anatomy = (110 + 30 * field).clip(5, 255).round() * ball(17)
    for values in (
        parcels(2),
        parcels(100),
        parcels(255),
        anatomy,
        field,
        field * (field > 2),
        field * (np.abs(field) > 2),
    ):
        assert (as_mask(values) == (values != 0)).all()
    for values in (1.3 * field / field.max() * (field > 1), np.minimum(field, 2.5) * (field > 0.8)):
        assert (as_mask(values) == (values != 0)).all()


def test_values_that_scaled_integers_moved_come_back(tmp_path):
    for values in (parcels(100), 1000 * (parcels(30) > 0) + parcels(30), 3 * ball(5)):
        image = nib.Nifti1Image(values + np.where(PLACES.sum(-1) == 0, -0.004, 0), np.eye(4), dtype=np.int16)
        nib.save(image, tmp_path / "scaled.nii")
        stored = nib.load(tmp_path / "scaled.nii").get_fdata(dtype=np.float32)
        assert (stored != values).any()
        assert (as_labels(stored, "") == values).all()
        assert (as_mask(stored) == (values > 0))[1:].all()


@pytest.mark.parametrize("decimals", [6, 0])
def test_an_interpolated_atlas_gives_no_region_a_border_of_others(decimals):
    atlas = 3 * parcels(12)
    blurred = ndimage.shift(atlas.astype(np.float32), SHIFT, order=1).round(decimals)
    inside = atlas > 0
    assert (as_labels(blurred, "") == atlas)[inside].mean() > 0.95 > 0.85 > (blurred.round() == atlas)[inside].mean()


@pytest.mark.parametrize(("count", "order"), [(1500, 1), (100, 3)])
def test_an_atlas_blurred_beyond_recovery_is_refused(count, order):
    with pytest.raises(InputError, match="nearest neighbour"):
        as_labels(ndimage.shift(parcels(count).astype(np.float32), SHIFT, order=order), "atlas.nii")


@pytest.mark.parametrize("count", [5, 100, 1500])
def test_a_sharp_atlas_is_left_as_it_is(count):
    for atlas in (parcels(count), parcels(count) * ~ball(15)):
        assert (as_labels(atlas.astype(np.float32), "") == atlas).all()


def test_a_listed_region_that_was_blurred_away_is_refused(here):
    atlas = 1.0 * ball(15) + 4 * (PLACES[..., 0] > 28) * ball(15)
    atlas[18:21, 18:22, 18:22] = 3
    Path("labels.txt").write_text("1 A\n3 B\n5 C\n")
    image = save_image("atlas.nii", ndimage.shift(atlas, SHIFT, order=1), np.eye(4))
    with pytest.raises(InputError, match="blurred region 3 away"):
        read_atlas(image, "labels.txt", as_space(np.ones(atlas.shape)))


def test_a_table_from_zero_is_refused_though_the_image_lacks_a_region(here):
    with pytest.raises(InputError, match="add 1"):
        atlas_with("0 A\n1 B\n2 C\n3 D\n", THIRDS + (THIRDS == 3))


def atlas_with(text, values=THIRDS, name="labels.txt"):
    Path(name).write_text(text)
    return read_atlas(save_image("atlas.nii", values.astype(np.int16), np.eye(4)), name, SPACE)


NAMES = ["Back", "Middle", "Front"]
TABLES = {
    "index\tname\n": "{0}\t{1}\n",
    "My atlas, version 2\n\nName;Index\n": "{1};{0},0\n",
    "index name\n": "{0} {1}\n",
    ",ROI Label,ROI Name,R\n": "{2},{0},{1},-30\n",
    "": "{0}\t{1}\t120\t18\t131\t0\n",
    "\n": "{0} {1} 200{0}\n",
    "\n\n": "F{2}\t{1}\t{0}\n",
    "\n\n\n": "{0},{1}\n",
    "index|name\n": "{0}|{1}\n",
    "Regions\n": "{0}: {1}\n",
    "ParcelID,Hem,Parcel\n": "{0},L,{1}\n",
    "regionName,LR,cortex,regionID\n": "{1},L,Visual,{0}\n",
    "# A table\n\n#No. Label Name: R G B A\n0 Unknown 0 0 0 0\n": "{0}   {1}\t70  130 1   0\n",
    '# ITK-SnAP\n 0 0 0 0 0 0 0 "Clear Label"\n': ' {0} 255 0 0 1 1 1 "{1}"\n',
}


@pytest.mark.parametrize("head", TABLES)
def test_label_tables_read_as_atlases_ship_them(here, head):
    atlas = atlas_with(head + "".join(TABLES[head].format(n + 1, name, n) for n, name in enumerate(NAMES)))
    assert {name: set(THIRDS.flat[own]) for name, own in atlas.regions.items()} == {
        "Back": {1},
        "Middle": {2},
        "Front": {3},
    }
    assert [len(own) for own in atlas.regions.values()] == [48] * 3


@pytest.mark.parametrize(("kind", "first"), [("Probabilistic", 0), ("Probabalistic", 0), ("Label", 1)])
def test_fsls_xml_counts_as_its_type_says(here, kind, first):
    labels = "".join(f'<label index="{first + n}" x="1">{name}</label>' for n, name in enumerate(NAMES))
    atlas = atlas_with(f"<atlas><header><type>{kind}</type></header><data>{labels}</data></atlas>", name="a.xml")
    assert [THIRDS.flat[atlas.regions[name][0]] for name in NAMES] == [1, 2, 3]


@pytest.mark.parametrize("text", ['"","code","name"\n"1",2,"B"\n"2",1,"A"\n', '"index" "name"\n"1" 2 "B"\n"2" 1 "A"\n'])
def test_rs_row_numbers_are_no_index(here, text):
    assert {name: THIRDS.flat[own[0]] for name, own in atlas_with(text).regions.items()} == {"A": 1, "B": 2}


def test_only_a_general_table_loses_the_regions_that_the_image_lacks(here):
    assert list(atlas_with("1 A\n2 B\n9 C\n").regions) == ["A", "B", "C"]
    assert list(atlas_with("1 A\n7 B\n9 C\n").regions) == ["A"]


def test_numbers_stay_in_names_and_a_table_may_list_only_some_regions(here):
    atlas = atlas_with("0 Background\n1 Area 17\n2 Area 18\n")
    assert (list(atlas.regions), atlas.unlisted) == (["Area 17", "Area 18"], 1)
    assert list(atlas_with("1 Visual 1 255 0 0\n2 Visual 2 0 255 0\n").regions) == ["Visual 1", "Visual 2"]
    assert len(atlas_with("index,name\n1,Visual\n3,Visual\n").regions["Visual"]) == 96


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("index\tname\n0\tBack\n1\tMiddle\n2\tFront\n", "holds 3, .* shifted by one: add 1"),
        ("1 Background\n2 Back\n3 Middle\n4 Front\n", "holds 1, .* subtract 1"),
        ("1 Back\n1 Front\n", "index 1 twice"),
        ("Back\nMiddle\nFront\n", "no region number"),
        ("index,name\n1,Back\ntwo,Middle\n3,Front\n", "'two Middle'"),
        ("0 A\n1 B\n2 C\n3 D\n", "calls 0 'A'"),
        ("id,hemi,lobe\n1,L,a\n2,L,b\n3,R,a\n", "no column that names each region"),
        ("old_id,new_id,name\n1,2,A\n2,1,B\n", "under old_id, new_id"),
        ("7 Elsewhere\n", "has no region of"),
    ],
)
def test_a_table_that_does_not_fit_names_the_cause(here, text, cause):
    with pytest.raises(InputError, match=cause):
        atlas_with(text)
