"""The geometry of surfaces, against exact geodesics, Workbench and FreeSurfer's own files."""

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nibabel.affines import apply_affine
from nilearn.datasets import fetch_surf_fsaverage
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import Delaunay

import null_surfaces
import surfaces
from exact_discs import as_marks, exact_distances
from surfaces import VERTICES, workbench, write_cifti, write_gifti, write_mesh
from voxlens.spaces import fsaverage
from voxlens.spaces.geodesic import Geodesics
from voxlens.spaces.inflation import inflate
from voxlens.spaces.loading import stored_space
from voxlens.spaces.mesh import Mesh
from voxlens.spaces.surface_files import open_responses
from voxlens.spaces.surface_loading import surface_of
from voxlens.spaces.views import projections
from voxlens.stats.clusters import cluster_sizes, tfce


@pytest.fixture
def balls(here):
    return surface_of(open_responses(write_gifti("{hemi}.func.gii", np.ones(2 * VERTICES))), write_mesh(), None)


@pytest.fixture
def grayordinates(here):
    return surface_of(open_responses(write_cifti("a.dscalar.nii", np.ones((1, 634)))), write_mesh(), None)


def test_discs_on_fsaverage5_hold_the_vertices_that_exact_geodesics_do(rng):
    mesh, centres = fsaverage.midthickness()[0], rng.choice(fsaverage.VERTICES, 12)
    exact = exact_distances(mesh, centres)
    for radius in (6, 10, 20):
        ours = as_marks(Geodesics(mesh).within(radius, centres)[0], fsaverage.VERTICES)
        assert (ours & (exact <= radius)).sum() / (ours | (exact <= radius)).sum() > 0.98


@given(st.integers(0, 999))
def test_distances_on_a_sheet_are_straight_lines_however_it_is_rolled(seed):
    rng = np.random.default_rng(seed)
    flat = np.indices((15, 15)).reshape(2, -1).T + rng.uniform(-0.3, 0.3, (225, 2))
    rolled = np.column_stack([4 * np.cos(flat[:, 0] / 4), 4 * np.sin(flat[:, 0] / 4), flat[:, 1]])
    (found,), (distances,) = Geodesics(Mesh(rolled, Delaunay(flat).simplices)).within(5, np.array([112]))
    straight = np.linalg.norm(flat - flat[112], axis=1)
    assert_allclose(distances, straight[found], rtol=0.03, atol=1e-6)
    assert set(np.flatnonzero(straight < 4.8)) <= set(found)


def test_areas_clusters_and_tfce_are_workbenchs(balls, rng):
    values = rng.normal(0.3, 1, balls.size).astype(np.float32)
    write_gifti("{hemi}.func.gii", values)
    adjacent, areas = balls.adjacency(), balls.extents()
    for letter, side in zip("LR", balls.places.hemispheres):
        given = f"mesh/{letter}.surf.gii", f"{letter}.func.gii"
        workbench("-surface-vertex-areas", given[0], "areas.func.gii")
        workbench("-metric-tfce", *given, "tfce.func.gii", "-parameters", 0.5, 2)
        workbench("-metric-find-clusters", *given, 1, 0, "clusters.func.gii")
        theirs, enhanced, numbers = (nib.load(f"{name}.func.gii").agg_data() for name in ("areas", "tfce", "clusters"))
        assert_allclose(areas[side], theirs, rtol=1e-4)
        assert_allclose(tfce(values, adjacent, areas)[side], enhanced.clip(min=0), rtol=1e-3, atol=1e-5)
        sizes = np.bincount(numbers.astype(int), theirs)[numbers.astype(int)] * (numbers > 0)
        assert_allclose(cluster_sizes(values, adjacent, areas, 1)[side], sizes, rtol=1e-4)


def test_subcortical_searchlights_are_spheres_within_one_structure(grayordinates):
    models, marks = surfaces.brain_models(), as_marks(grayordinates.searchlights(6), 634)
    millimetres = apply_affine(surfaces.AFFINE, models.voxel)
    near = np.linalg.norm(millimetres[:, None] - millimetres, axis=2) <= 6
    same = models.name[:, None] == models.name
    assert_array_equal(marks[580:], (near & same)[580:])
    assert marks.diagonal().all()
    assert not (marks & ~same).any()
    assert_array_equal(grayordinates.clusters(np.ones(634, bool)), np.repeat([1, 2, 3, 4], [290, 290, 27, 27]))
    assert_allclose(grayordinates.coordinates(600), millimetres[600])


@given(st.integers(0, 999))
def test_a_subset_keeps_the_discs_of_the_whole_and_survives_storage(seed):
    whole = null_surfaces.patches()
    kept = np.random.default_rng(seed).random(whole.size) < 0.6
    part = stored_space({name: np.asarray(values) for name, values in whole.subset(kept).arrays().items()})
    expected = as_marks(whole.searchlights(6), whole.size)[np.ix_(kept, kept)]
    assert_array_equal(as_marks(part.searchlights(6), part.size), expected)
    assert_array_equal(part.positions_in(whole), np.flatnonzero(kept))


def test_smoothing_is_a_gaussian_along_the_cortex_of_the_marked_vertices_alone(balls, rng):
    among, rows = rng.random(balls.size) < 0.9, rng.normal(size=(3, balls.size)).astype(np.float32)
    rows[:, ~among] = np.nan
    left, used = balls.mesh.part(slice(0, VERTICES)), np.flatnonzero(among[:VERTICES])
    weights = 0.5 ** (2 * exact_distances(left, used)[:, used] / 10) ** 2 * left.areas[used]  # Half at 5 mm.
    expected = rows[:, used] @ weights.T / weights.sum(axis=1)
    balls.smooth(rows, among, fwhm=10)
    assert_allclose(rows[:, used], expected, atol=0.03)
    assert np.isnan(rows[:, ~among]).all()


def test_the_medial_wall_covers_what_freesurfer_gave_no_thickness_and_nothing_lateral():
    files, hemispheres = fetch_surf_fsaverage(), fsaverage.midthickness()
    thickness = np.concatenate([nib.load(files[f"thick_{side}"]).agg_data() for side in ("left", "right")])
    wall = fsaverage.medial_wall(hemispheres)
    assert wall[thickness <= 0].all()
    assert 0.05 < wall.mean() < 0.09
    assert np.abs(Mesh.joined(hemispheres).points[wall, 0]).max() < 45
    coarse = [Mesh(mesh.points[:2562], mesh.triangles) for mesh in hemispheres]
    assert_array_equal(fsaverage.medial_wall(coarse), wall.reshape(2, -1)[:, :2562].ravel())


def test_inflation_finds_the_sulci_that_freesurfer_does():
    files, mesh = fetch_surf_fsaverage(), fsaverage.midthickness()[0]
    inflated, depth = inflate(mesh)
    assert np.corrcoef(depth, nib.load(files["sulc_left"]).agg_data())[0, 1] > 0.9
    assert np.sum(inflated.normals * Mesh(*nib.load(files["infl_left"]).agg_data()).normals, axis=1).mean() > 0.9


@pytest.mark.parametrize("correction", ["max", "cluster", "tfce"])
def test_corrected_maps_hold_their_rate_on_smooth_noise_and_find_a_signal(correction):
    space = null_surfaces.patches()
    assert null_surfaces.rates(space, 100, [correction], draws=100)[correction] <= 0.09
    assert null_surfaces.rates(space, 10, [correction], draws=100, signal=1)[correction] >= 0.9


def test_a_projection_of_the_subcortex_shows_only_its_own_values(grayordinates):
    volume = grayordinates.subset(np.arange(634) % 5 > 0).subcortex()[0]
    values = np.where(np.arange(volume.size) == 3, 0.5, np.nan)
    for side in projections(volume, values, np.ones(volume.size, bool)):
        assert side.values[np.isfinite(side.values)].tolist() == [0.5]
