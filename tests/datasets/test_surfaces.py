"""Files of the cortex as tools write them, with the faults that they have."""

import gzip
import json
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from nibabel.cifti2 import BrainModelAxis, LabelAxis, ParcelsAxis, ScalarAxis
from nibabel.gifti import GiftiDataArray
from numpy.testing import assert_allclose, assert_array_equal

import surfaces
from datasets.test_bold import NAMES, TRUTH, stem, write_run
from samples import save_image
from surfaces import VERTICES, WALL, ball, workbench, write_cifti, write_dataset, write_gifti, write_mesh, write_mgh
from voxlens.errors import InputError
from voxlens.spaces import fsaverage
from voxlens.spaces.places import Places
from voxlens.spaces.surface_files import open_responses, open_surface
from voxlens.spaces.surface_loading import surface_of
from voxlens.study.study import Study

SWAPPED = {"L": "CortexRight", "R": "CortexLeft"}
CORTEX = np.tile(~WALL, 2)
BETAS = "sub-01_hemi-{hemi}.func.gii"


def checked(entry, **sections):
    study = Study({"datasets": {"d": entry}} | sections)
    study.check()
    return study


def read(entry):
    return checked(entry).config.datasets["d"].for_subject("01").read()


@pytest.fixture
def entry(here):
    return write_dataset("gifti")


@pytest.fixture
def values(entry):
    return np.hstack([np.array(nib.load(BETAS.format(hemi=letter)).agg_data()) for letter in "LR"])


def one_array(values):
    for word, half in zip(("left", "right"), np.hsplit(values, 2)):
        nib.save(nib.GiftiImage(darrays=[GiftiDataArray(half.T.copy())]), f"01_{word}.gii")
    return "{subject}_{hemi}.gii"


def zipped(values):
    for letter in "LR":
        Path(f"01.{letter}.gii.gz").write_bytes(gzip.compress(Path(BETAS.format(hemi=letter)).read_bytes()))
    return "{subject}.{hemi}.gii.gz"


def folded_mgh(values):
    for letter, half in zip("lr", np.hsplit(values, 2)):
        nib.save(nib.MGHImage(half.T.reshape(50, 1, 6, -1, order="F"), np.eye(4)), f"{letter}h.01.mgh")
    return "{hemi}h.{subject}.mgh"


def plain_mgh(values):
    return write_mgh("{hemi}.01.mgz", np.where(CORTEX, values, np.nan)).replace("01", "{subject}")


@pytest.mark.parametrize("write", [one_array, zipped, folded_mgh, plain_mgh])
def test_every_layout_gives_the_same_responses_without_the_medial_wall(entry, values, write):
    dataset = read(entry | {"betas": write(values)})
    assert_array_equal(dataset.responses, values[:, CORTEX])
    assert_array_equal(dataset.space.mask, CORTEX)
    assert dataset.dropped == 0


def test_a_gap_beyond_the_medial_wall_counts_as_dropped(entry, values, rng):
    write_gifti(BETAS, values * (np.arange(600) < 500))
    assert read(entry).dropped == 110
    entry = write_dataset("cifti")
    write_cifti("sub-01.dscalar.nii", rng.normal(size=(48, 634)) * ~np.isin(np.arange(634), [5, 600]))
    assert read(entry).dropped == 2


def test_a_mask_of_labels_leaves_out_the_wall_whatever_its_number(entry, values):
    write_gifti(BETAS, values + np.random.default_rng(0).normal(size=values.shape))
    for word in ("lh", "rh"):
        colours = np.column_stack([[1, 2], np.zeros((2, 3), int)])
        nib.freesurfer.write_annot(f"{word}.x.annot", WALL.astype(int), colours, ["V1", "Medial_wall"])
    labelled = write_gifti("{hemi}.label.gii", CORTEX, names={0: "wall", 1: "nomedialwall"})
    for mask in ("{hemi}.x.annot", labelled):
        assert_array_equal(read(entry | {"mask": mask}).space.mask, CORTEX)


def test_ciftis_rows_find_their_vertices_in_any_order(here, rng):
    entry, models, values = write_dataset("cifti"), surfaces.brain_models(), np.float32(rng.normal(size=(48, 634)))
    order = np.concatenate([np.arange(580, 634), 290 + rng.permutation(290), rng.permutation(290)])
    write_cifti("sub-01.dtseries.nii", values[:, order], models[order])
    dataset = read(entry | {"betas": "sub-{subject}.dtseries.nii"})
    assert_array_equal(dataset.responses, values)
    assert_array_equal(dataset.space.coordinates(290), ball("R")[0][10])


def test_freesurfers_own_meshes_are_read_and_its_templates_wall_is_left_out(entry, rng):
    for word, letter in (("lh", "L"), ("rh", "R")):
        nib.freesurfer.write_geometry(f"{word}.white", *ball(letter))
    assert_allclose(read(entry | {"mesh": "{hemi}.white"}).space.extents(), read(entry).space.extents())
    write_gifti(BETAS, rng.normal(size=(48, 2 * fsaverage.VERTICES)))
    dataset = read(entry | {"mesh": None, "space": "fsaverage5"})
    assert_array_equal(dataset.space.mask, ~fsaverage.medial_wall(fsaverage.midthickness()))


def swap_meshes_without_metadata():
    for word, letter in (("lh", "R"), ("rh", "L")):
        nib.freesurfer.write_geometry(f"{word}.white", *ball(letter))
    return "{hemi}.white"


def parcels():
    models = surfaces.brain_models()
    axes = ScalarAxis(["a"]), ParcelsAxis.from_brain_models([("p", models[:5]), ("q", models[5:9])])
    nib.save(nib.Cifti2Image(np.ones((1, 2)), axes), "01.pscalar.nii")
    return "{subject}.pscalar.nii"


def cut_short(path):
    Path(path).write_bytes(Path(path).read_bytes()[:300])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (
            lambda v: {"mesh": write_mesh(vertices=(300, 320))},
            r"hemi-R.func.gii has 300 vertices in the right.*R.surf.gii has 320",
        ),
        (lambda v: {"mesh": None, "space": "fsaverage5"}, "hemi-L.func.gii has 300.*fsaverage5 has 10,242"),
        (lambda v: write_gifti(BETAS, v, SWAPPED) and {}, "hemi-L.func.gii is given as the left.*CortexRight.*swapped"),
        (lambda v: {"mesh": write_mesh(structures=SWAPPED)}, "L.surf.gii is given as the left.*swapped"),
        (lambda v: {"mesh": swap_meshes_without_metadata()}, "lh.white lies to the right of rh.white"),
        (lambda v: write_gifti(BETAS, v, None, left=280) and {"mesh": write_mesh(vertices=(320, 280))}, "look swapped"),
        (lambda v: {"mesh": write_mesh(kind="Inflated")}, "L.surf.gii is inflated"),
        (lambda v: {"mesh": "mesh/L.surf.gii"}, "a file for each hemisphere"),
        (lambda v: {"mesh": write_mesh("{hemi}_very_inflated.gii")}, "L_very_inflated.gii is inflated"),
        (lambda v: {"mesh": BETAS}, "holds no points and triangles"),
        (lambda v: {"betas": "mesh/{hemi}.surf.gii", "subjects": ["01"]}, "holds a mesh"),
        (lambda v: {"betas": "sub-{subject}_hemi-L.func.gii"}, "is one hemisphere"),
        (lambda v: Path(BETAS.format(hemi="R")).unlink() or {}, "hemi-R.func.gii is missing"),
        (lambda v: cut_short(BETAS.format(hemi="R")) or {}, "hemi-R.func.gii cannot be read"),
        (lambda v: write_gifti(BETAS, v[:40]) and {}, "has 48 rows, but .* has 40 maps"),
        (lambda v: {"format": "cifti"}, "`format: cifti` is for"),
        (lambda v: {"format": "cifti", "betas": parcels()}, "holds parcels"),
        (lambda v: {"mask": save_image("mask.nii", np.ones((3, 3, 3)))}, "mask.nii is no surface file"),
        (lambda v: {"mask": write_gifti("m.{hemi}.gii", np.ones(400))}, r"m.\{hemi\}.gii has 200 vertices"),
        (lambda v: {"mask": write_gifti("m.{hemi}.gii", np.zeros(600))}, "marks no vertex"),
    ],
)
def test_faults_are_refused_by_name_before_any_job(entry, values, fault, message):
    with pytest.raises(InputError, match=message):
        checked(entry | fault(values))


def test_surface_files_are_refused_where_volumes_belong(here):
    entry = write_dataset("cifti")
    with pytest.raises(InputError, match=r"dscalar.nii lies on the surface.*`format: gifti` or `cifti`"):
        checked({"format": "nifti", "subjects": ["01"], "betas": entry["betas"], "trials": entry["trials"]})


def test_subjects_of_one_space_must_share_their_mesh(here, rng):
    entry = write_dataset("gifti", ["01", "02"]) | {"mesh": None}
    write_gifti(BETAS.replace("01", "02"), rng.normal(size=(48, 640)))
    with pytest.raises(InputError, match=r"sub-02.* has 320 vertices.*300 in sub-01"):
        checked(entry)
    assert "has no mesh" in checked(entry | {"space": "fsnative"}).check()[0]


@pytest.mark.parametrize(
    ("change", "analysis", "message"),
    [
        ({}, {"decoders": ["cnn"]}, "cnn is a network, which needs a grid of voxels"),
        ({}, {"searchlight": True, "width": 5}, "is a disc. Give its `radius`"),
        ({"mesh": None}, {"searchlight": True}, "needs the shape of the surface. Give `mesh`"),
    ],
)
def test_analyses_that_a_surface_cannot_have_are_refused(entry, change, analysis, message):
    with pytest.raises(InputError, match=message):
        checked(entry | change, decoding={"a": {"dataset": "d", **analysis}})


def regions(space, **options):
    return {name: found.tolist() for name, found in Places(**options).read(space).regions.items()}


def test_atlases_bring_their_own_names(entry):
    space, numbers = read(entry).space, np.repeat([3, 1, 2, 0], [10, 20, 30, 240])
    first, second = list(range(20)), list(range(20, 50))
    joined = {"V1": first + [290 + n for n in first], "V2": second + [290 + n for n in second]}
    names = {0: "???", 1: "V1", 2: "V2", 3: "Medial_wall", 4: "absent"}
    assert regions(space, atlas=write_gifti("{hemi}.label.gii", np.tile(numbers, 2), names=names)) == joined
    apart = regions(space, atlas="{hemi}.label.gii", atlas_hemispheres="separate")
    assert list(apart) == ["V1_L", "V1_R", "V2_L", "V2_R"]
    assert apart["V2_R"] == joined["V2"][30:]
    assert regions(space, atlas="R.label.gii")["V1"] == joined["V1"][20:]

    colours = np.column_stack([np.arange(1, 5), np.zeros((4, 3), int)])
    for word in ("lh", "rh"):  # The same numbers are other regions in the other hemisphere.
        listed = ["unknown", f"{word}_a", f"{word}_b", "Background+FreeSurfer_Defined_Medial_Wall"]
        nib.freesurfer.write_annot(f"{word}.parc.annot", np.where(np.arange(300) > 280, -1, numbers), colours, listed)
    assert list(regions(space, atlas="{hemi}.parc.annot").values()) == [
        apart[name] for name in ("V1_L", "V2_L", "V1_R", "V2_R")
    ]

    assert regions(space, regions={"all": "{hemi}.parc.annot"})["all"] == sorted(joined["V1"] + joined["V2"])

    Path("names.csv").write_text("index,name\n1,V1\n2,V2\n")
    numbered = write_gifti("{hemi}.shape.gii", np.tile(numbers, 2))
    assert regions(space, atlas=numbered, atlas_labels="names.csv") == joined


def test_an_atlas_of_larger_voxels_takes_all_of_the_datas_voxels_within_them(here):
    space = read(write_dataset("cifti")).space
    coarse = surfaces.AFFINE @ nib.affines.from_matvec(3 * np.eye(3), [1, 1, 1])  # A voxel for each thalamus.
    models = surfaces.brain_models()[:580] + BrainModelAxis.from_mask(np.ones((2, 1, 1)), "Other", coarse)
    table = LabelAxis(["parts"], {key: (name, (0, 0, 0, 1)) for key, name in enumerate(["???", "right", "left"])})
    nib.save(nib.Cifti2Image(np.float32([[0] * 580 + [1, 2]]), (table, models)), "coarse.dlabel.nii")
    assert regions(space, atlas="coarse.dlabel.nii") == {"right": list(range(580, 607)), "left": list(range(607, 634))}


def test_a_region_may_be_a_label_or_a_map_of_either_hemisphere_or_both(entry):
    space = read(entry).space
    Path("rh.FFA.label").write_text("#!ascii label\n2\n12 0 0 0 0\n40 0 0 0 0\n")
    write_gifti("p.{hemi}.func.gii", np.tile(np.repeat([0.1, 0.9, 0], [20, 2, 278]), 2))
    shutil.copy("p.R.func.gii", "unnamed.func.gii")
    masks = {"a": "rh.FFA.label", "b": "p.{hemi}.func.gii", "c": "unnamed.func.gii"}
    assert regions(space, regions=masks) == {"a": [292, 320], "b": [10, 11, 300, 301], "c": [300, 301]}
    shutil.copy("rh.FFA.label", "FFA.label")
    with pytest.raises(InputError, match="does not show which hemisphere"):
        regions(space, regions={"a": "FFA.label"})


def test_every_real_file_is_read_as_workbench_reads_it_and_takes_our_maps(real, here):
    files = sorted((real / "surfaces").iterdir())
    assert len(files) == 6
    for path in files:
        image, is_cifti = open_surface(path), path.suffix == ".nii"
        space = surface_of(image, None, None)
        values = space.values_of(image)
        if not is_cifti:
            assert_array_equal(values[0], nib.load(path).agg_data())
            continue
        workbench("-cifti-convert", "-to-text", path, "theirs.txt")
        assert_allclose(values, np.loadtxt("theirs.txt", ndmin=2).T, rtol=1e-5)
        space.write_map("ours.dscalar.nii", values[0])
        selected = ["-var", "a", "ours.dscalar.nii", "-var", "b", path, "-select", 1, 1]
        workbench("-cifti-math", "abs(a - b)", "difference.dscalar.nii", *selected)  # It insists on equal rows.
        assert float(workbench("-cifti-stats", "difference.dscalar.nii", "-reduce", "MAX")) == 0


def test_real_atlases_find_their_regions_among_grayordinates(real):
    folder = real / "surfaces"
    space = surface_of(open_responses(folder / "ones.dscalar.nii"), None, None)
    gordon = regions(space, atlas=str(next(folder.glob("Gordon*"))))
    assert len(gordon) == 333 + 19
    assert {space.locate(feature)["structure"] for feature in gordon["L_Thalamus"][::50]} == {"ThalamusLeft"}
    wang = regions(space, atlas=str(folder / "Wang2015.32k.{hemi}.label.gii"))
    parcellations = str(next(folder.glob("Conte69.parc*")))
    assert len(wang) == 25
    for number, name in ((1, "BA17_V1_FRB08"), (2, "17_B05")):
        assert (
            np.isin(wang["V1v"] + wang["V1d"], regions(space, atlas=parcellations, atlas_map=number)[name]).mean() > 0.5
        )


def write_prepared(space):
    """Write fMRIPrep's surface output beside its volumes. Each place repeats one of their 27 voxels."""
    size = {"fsaverage5": 2 * fsaverage.VERTICES, "fsLR": 634}.get(space, 2 * VERTICES)
    for run in (1, 2):
        write_run(run, start=1, sidecar={"StartTime": 1})
        bold = nib.load(f"{stem(run)}_desc-preproc_bold.nii.gz").get_fdata().reshape(27, -1).T[:, np.arange(size) % 27]
        if space == "fsLR":
            write_cifti(f"{stem(run)}_space-fsLR_den-91k_bold.dtseries.nii", bold)
            Path(f"{stem(run)}_space-fsLR_den-91k_bold.json").write_text(json.dumps({"Density": "91,282"}))
        else:
            write_gifti(f"{stem(run)}_hemi-{{hemi}}_space-{space}_bold.func.gii", bold, structures=None)
    write_mesh("prep/sub-01/anat/sub-01_hemi-{hemi}_midthickness.surf.gii")
    write_mesh("prep/sub-01/anat/sub-01_hemi-{hemi}_space-fsLR_den-32k_desc-msmsulc_midthickness.surf.gii")
    write_gifti("prep/sub-01/anat/sub-01_hemi-{hemi}_desc-cortex_mask.label.gii", CORTEX, names={0: "no", 1: "cortex"})
    Path("prep/sourcedata/freesurfer/fsaverage/surf").mkdir(parents=True)
    for word, letter in (("lh", "L"), ("rh", "R")):
        nib.freesurfer.write_geometry(f"prep/sourcedata/freesurfer/fsaverage/surf/{word}.white", *ball(letter))
    return {
        "format": "bids",
        "root": "prep",
        "task": "see",
        "subjects": ["01"],
        "confounds": ["trans_x"],
        "space": space,
    }


@pytest.mark.parametrize(
    ("space", "size"), [("fsaverage5", 19_307), ("fsaverage", 600), ("fsnative", 580), ("fsLR", 634)]
)
def test_fmripreps_surfaces_give_the_planted_betas_and_find_their_mesh(here, space, size):
    dataset = read(entry := write_prepared(space))
    rows = np.arange(634) if space == "fsLR" else np.flatnonzero(dataset.space.mask)
    truth = TRUTH[[NAMES.index(name) for name in dataset.trials["stimulus"]]][:, rows % 27]
    assert np.sqrt(np.mean((dataset.responses - truth) ** 2)) < 0.1
    assert len(dataset.space.adjacency()) == size
    assert checked(entry).data["d"].map_suffix == dataset.space.suffix
    assert read(entry | {"space": None}).space.size == 27


def test_smoothing_and_faults_of_fmripreps_surfaces(here):
    entry = write_prepared("fsnative")
    plain, smooth = read(entry), read(entry | {"smoothing": 8})
    plain.space.smooth(plain.responses, np.ones(580, bool), 8)
    assert_allclose(smooth.responses, plain.responses, atol=0.1)
    with pytest.raises(InputError, match="no surface BOLD in space-fsLR, only fsnative"):
        checked(entry | {"space": "fsLR"})
    shutil.rmtree("prep/sub-01/anat")
    with pytest.raises(InputError, match="without its mesh, which `smoothing` needs"):
        checked(entry | {"smoothing": 8})
    Path(f"{stem(2)}_hemi-L_space-fsnative_bold.func.gii").unlink()
    with pytest.raises(InputError, match=r"run-2_hemi-L_space-fsnative_bold.func.gii is missing"):
        checked(entry)


def test_volumes_in_a_space_that_is_named_like_a_surface_stay_volumes(here):
    write_run(1, "_space-fsnative")
    entry = {"format": "bids", "root": "prep", "task": "see", "subjects": "all", "confounds": [], "space": "fsnative"}
    assert (read(entry).space.size, checked(entry).data["d"].map_suffix) == (27, ".nii.gz")
    with pytest.raises(InputError, match=r"is a volume. Leave `mesh` out"):
        checked(entry | {"mesh": write_mesh()})


def test_a_node_index_of_all_vertices_gives_their_order(entry, values, rng):
    for letter, half in zip("LR", np.hsplit(values, 2)):
        nodes = rng.permutation(VERTICES).astype(np.int32)
        arrays = [GiftiDataArray(nodes, "NIFTI_INTENT_NODE_INDEX"), *(GiftiDataArray(row[nodes]) for row in half)]
        nib.save(nib.GiftiImage(darrays=arrays), BETAS.format(hemi=letter))
    assert_array_equal(read(entry).responses, values[:, CORTEX])
    arrays[0].data = 2 * nodes
    nib.save(nib.GiftiImage(darrays=arrays), BETAS.format(hemi="R"))
    with pytest.raises(InputError, match="holds only some vertices"):
        read(entry)


def test_without_a_cortex_mask_the_wall_is_found_by_thickness_or_by_freesurfers_label(here):
    entry = write_prepared("fsnative")
    Path("prep/dataset_description.json").write_text('{"GeneratedBy": [{"Name": "fMRIPrep", "Version": "24.1.1"}]}')
    for path in Path("prep/sub-01/anat").glob("*cortex_mask*"):
        path.unlink()
    with pytest.raises(InputError, match="has data in the medial wall"):
        checked(entry, decoding={"a": {"dataset": "d"}})
    checked(
        entry, decoding={"a": {"dataset": "d", "regions": {"patch": write_gifti("{hemi}.gii", surfaces.planted())}}}
    )

    (folder := Path("prep/sourcedata/freesurfer/sub-01/label")).mkdir(parents=True)
    for word in ("lh", "rh"):
        rows = "".join(f"{vertex} 0 0 0 0\n" for vertex in range(20, VERTICES))
        (folder / f"{word}.cortex.label").write_text(f"#!ascii\n{VERTICES - 20}\n{rows}")
    assert read(entry).space.size == 2 * (VERTICES - 20)
    write_gifti("prep/sub-01/anat/sub-01_hemi-{hemi}_thickness.shape.gii", 2.5 * CORTEX)
    assert_array_equal(read(entry).space.mask, CORTEX)


def test_a_session_gets_its_own_mesh_and_two_anatomies_are_not_pooled(here, rng):
    for session, vertices in (("a", 200), ("b", 250)):
        write_run(1, sidecar={"StartTime": 1})
        Path(folder := f"prep/sub-01/ses-{session}").mkdir()
        for path in Path("prep/sub-01/func").rename(f"{folder}/func").iterdir():
            name = path.name.replace("_task", f"_ses-{session}_task").replace("_desc-pre", "_space-T1w_desc-pre")
            path.rename(path.with_name(name))
        own = f"{folder}/{{}}/sub-01_ses-{session}_"
        bold = rng.normal(100, 1, (100, 2 * vertices))
        write_gifti(own.format("func") + "task-see_run-1_hemi-{hemi}_space-fsnative_bold.func.gii", bold)
        write_mesh(own.format("anat") + "hemi-{hemi}_midthickness.surf.gii", (vertices, vertices))
        Path(own.format("anat") + "desc-preproc_T1w.nii.gz").touch()
    entry = {"format": "bids", "root": "prep", "task": "see", "subjects": ["01"], "confounds": []}
    assert len(read(entry | {"space": "fsnative", "sessions": ["b"]}).space.mesh.points) == 500
    for space in ("fsnative", "T1w"):
        with pytest.raises(
            InputError, match=r"to the anatomy in prep/sub-01/ses-a/anat, and .* prep/sub-01/ses-b/anat"
        ):
            checked(entry | {"space": space})


@pytest.mark.parametrize("shape", [(642, 1, 1), (5121, 1, 2)])
def test_a_surface_in_a_nifti_file_has_regions_but_no_neighbours(here, rng, shape):
    write_dataset("gifti")
    betas, mask = save_image("lh.nii", np.float32(rng.normal(size=(*shape, 48)))), np.zeros(shape, np.uint8)
    mask[:100, :, 0] = 1
    entry = {"format": "nifti", "subjects": ["01"], "betas": betas, "trials": "gifti01.csv"}
    analysis = {"dataset": "d", "regions": {"patch": save_image("patch.nii", mask, np.eye(4))}}
    study = checked(entry, models=surfaces.write_models(), rsa={"a": analysis | {"models": ["seen"]}})
    assert (study.config.rsa["a"].searchlight, study.analyses["rsa"]["a"].regions.sizes("01")) == (
        False,
        {"patch": 100},
    )
    with pytest.raises(InputError, match="hold a list of vertices"):
        checked(entry, decoding={"a": {"dataset": "d", "searchlight": True}})
    with pytest.raises(InputError, match="A searchlight needs neighbours"):
        read(entry).space.searchlights()
    with pytest.raises(InputError, match="a list of vertices cannot be resampled"):
        checked(entry, decoding={"a": {"dataset": "d", "regions": {"patch": save_image("other.nii", mask[:300])}}})
