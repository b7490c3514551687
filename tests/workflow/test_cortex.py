"""Whole studies on the surface, whose maps must show what was planted."""

import re
import sys
from contextlib import chdir
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.datasets import fetch_surf_fsaverage
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

import surfaces
import voxlens
from browser import opened
from exact_discs import exact_distances
from report.test_viewer import numbers, settled, viewer_of
from samples import jobs_run, page_text, run_jobs, snakemake
from surface_studies import pain_maps
from surfaces import VERTICES, WALL, ball, planted, read_map, workbench, write_dataset, write_gifti, write_models
from voxlens.cli import main
from voxlens.files.storage import load_table
from voxlens.spaces.mesh import Mesh

SUBJECTS = ["01", "02", "03", "04", "05", "06"]
ATLAS = "atlas.{hemi}.label.gii"


def study(kind, subjects=SUBJECTS):
    write_gifti(ATLAS, np.where(planted(), 1, 2 * (np.arange(600) > 500)), names={0: "???", 1: "patch", 2: "far"})
    places, models = {"dataset": "d", "atlas": ATLAS}, ["seen", "other"]
    decoding = {"dataset": "d", "splits": ["runs"], "decoders": ["ridge"], "permutations": 99}
    return {
        "datasets": {"d": write_dataset(kind, subjects)},
        "models": write_models(),
        "decoding": {
            "a": decoding | places | {"searchlight": True, "correction": "cluster"},
            "kept": decoding | {"save": True, "subjects": ["01"]},
        },
        "rsa": {"b": places | {"models": models, "draws": 200, "correction": "tfce"}},
        "encoding": {"c": places | {"models": models, "draws": 200, "correction": "cluster", "save": True}},
    }


@pytest.fixture(scope="module", params=["gifti", "cifti", "mgh"])
def finished(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with chdir(folder):
        run_jobs(study(request.param))
    return request.param, folder


@pytest.fixture
def kind(finished, monkeypatch):
    monkeypatch.chdir(finished[1])
    return finished[0]


@pytest.mark.parametrize(
    "name", ["decoding/a/group/ridge_runs_accuracy", "rsa/b/group/seen_unique", "encoding/c/group/seen_total"]
)
def test_the_groups_maps_find_the_patch_and_leave_out_the_wall(kind, name):
    p = read_map(f"results/{name}_pfwe", kind)
    assert_array_equal(np.isnan(p[:600]), np.tile(WALL, 2))
    assert (p[:600][planted()] <= 0.05).mean() > 0.5
    assert not (p[:VERTICES][ball("L")[0][:, 1] > -5] <= 0.05).any()
    assert not (p[VERTICES:600] <= 0.05).any()
    if kind == "cifti":
        uncorrected = read_map(f"results/{name}_p", kind)
        assert np.median(uncorrected[600:627]) <= 0.05 < p[627:].min()


def test_tables_name_regions_and_place_peaks_and_say_that_they_are_simulated(kind):
    regions = load_table("results/decoding/a/group.tsv").set_index("region")["p"]
    assert regions["patch"] <= 0.05 < regions["far"]
    rows = (
        load_table("results/rsa/b/clusters.tsv").query("subject == 'group' and model == 'seen'").set_index("structure")
    )
    row, partial = rows.loc["CortexLeft"], read_map("results/rsa/b/group/seen_partial", kind)
    assert row["peak_vertex"] == np.nanargmax(partial[:VERTICES])
    assert_allclose(
        row[["peak_x", "peak_y", "peak_z"]].astype(float), ball("L")[0][int(row["peak_vertex"])], atol=0.051
    )
    assert (row["region"], row["simulated"]) == ("patch", True)
    workbench("-surface-vertex-areas", "mesh/L.surf.gii", "areas.func.gii")
    passing = read_map("results/rsa/b/group/seen_unique_pfwe", kind)[:VERTICES] <= np.float32(0.05)
    assert_allclose(row["area"], nib.load("areas.func.gii").agg_data()[passing].sum(), rtol=1e-4)


def test_maps_have_what_workbench_or_freesurfer_needs(kind):
    files = {
        "gifti": {"_hemi-L.func.gii": "CortexLeft", "_hemi-R.func.gii": "CortexRight"},
        "cifti": {".dscalar.nii": "CortexLeft CortexRight"},
    }
    for stem, names in {"rsa/b/group/gain": ["gain"], "decoding/kept/sub-01/ridge_map": ["False", "True"]}.items():
        if kind == "mgh":
            assert nib.load(f"results/{stem}_hemi-R.mgz").shape == (VERTICES, 1, 1, 2)[: 2 + len(names)]
        for ending, structure in files.get(kind, {}).items():
            about = workbench("-file-information", f"results/{stem}{ending}")
            assert f"Structure: {structure} " in about
            assert re.findall(r"(\w+) \(simulated\)", about) == names


def test_saved_models_apply_to_new_surface_data(kind, monkeypatch):
    def apply(*arguments):
        monkeypatch.setattr(sys, "argv", ["voxlens", "apply", *arguments])
        main()

    betas = {"gifti": "sub-01_hemi-{hemi}.func.gii", "cifti": "sub-01.dscalar.nii", "mgh": "sub-01.{hemi}.mgz"}[kind]
    apply("results/decoding/kept/sub-01/ridge.npz", betas, "classes.tsv")
    assert list(load_table("classes.tsv")["predicted"]) == list(pd.read_csv(f"{kind}01.csv", dtype=str)["category"])

    name = "new" + {"gifti": ".func.gii", "cifti": ".dscalar.nii", "mgh": ".mgz"}[kind]
    arguments = ["results/encoding/c/sub-01/model.npz", "seen.csv", name, "--features", "other=other.csv"]
    apply(*arguments)
    (first, *_) = sorted(Path().glob("new*[zi]"))
    image = nib.load(first)
    predicted = np.array(image.agg_data()) if kind == "gifti" else np.squeeze(image.get_fdata())
    predicted = predicted.T if kind == "mgh" else predicted
    patch = planted()[:VERTICES][~WALL if kind == "cifti" else slice(None)]
    fitted = np.column_stack([surfaces.FEATURES[0], np.ones(16)])
    inside = predicted[:, np.flatnonzero(patch)]
    assert np.linalg.lstsq(fitted, inside)[1].sum() < 0.1 * 16 * inside.var(axis=0).sum()
    with pytest.raises(SystemExit, match="exists"):
        apply(*arguments)


def test_the_report_speaks_of_the_surface(kind):
    methods, page = page_text(part="main section:nth-last-child(2)"), page_text()
    assert "a geodesic disc of 8 mm radius around each vertex (Oosterhof et al. 2011)" in methods
    assert "with vertices weighed by their area, over both hemispheres" in methods
    assert ("such a sphere within a subcortical structure" in methods) == (kind == "cifti")
    assert re.findall(r"\w+ [Vv]oxels?\b", page) == ["subcortical voxels"] * (kind == "cifti")


def test_a_click_reads_a_vertex_and_each_cluster_leads_to_its_peak(kind):
    accuracy, rows = (
        read_map("results/decoding/a/group/ridge_runs_accuracy", kind),
        load_table("results/decoding/a/clusters.tsv"),
    )
    with opened("results/report.html") as page:
        viewer = viewer_of(page, 0)
        box = viewer.locator(".cortex").bounding_box()
        # The left's lateral view has its back at the right, and the right's at the left.
        for x, y, name, is_back in (
            (0.27, 0.29, "Left", True),
            (0.08, 0.29, "Left", False),
            (0.08, 0.76, "Right", True),
        ):
            viewer.locator(".cortex").click(position={"x": x * box["width"], "y": y * box["height"]})
            text = settled(viewer)
            vertex, shown = numbers(text)[:2]
            assert text.startswith(f"{name} vertex")
            assert shown == pytest.approx(100 * accuracy[int(vertex) + VERTICES * (name == "Right")], abs=0.051)
            assert (ball("L")[0][int(vertex), 1] < 0) == is_back
        viewer.locator(".cortex").press("ArrowRight")
        assert int(numbers(settled(viewer))[0]) in ball("R")[1][(ball("R")[1] == vertex).any(axis=1)]
        assert viewer.locator(".cortex").evaluate("canvas => canvas === document.activeElement")
        viewer.locator(".vertex").fill("3")
        viewer.locator(".vertex").press("Tab")
        assert settled(viewer) == "Right vertex 3: not analysed."

        viewer.locator("details").evaluate("part => part.open = true")
        read = []
        for button in viewer.locator(".go").all():
            button.click()
            read.append(
                re.match(r"(.*): Balanced accuracy ([\d.]+)%.*The peak of a cluster of (\d+)", settled(viewer)).groups()
            )

    def place(row):
        if row.structure.startswith("Cortex"):
            return f"{row.structure[6:]} vertex {row.peak_vertex:.0f}"
        return f"At {row.peak_x:g}, {row.peak_y:g}, {row.peak_z:g} mm"

    assert sorted(read) == sorted((place(row), f"{100 * row.peak:.1f}", str(row.voxels)) for row in rows.itertuples())
    assert len(read) >= 4


def test_snakemake_writes_both_hemispheres_and_redoes_what_a_changed_or_lost_one_needs(here):
    config = study("gifti", SUBJECTS[:2]) | {"encoding": {}}
    del config["decoding"]["a"]
    snakemake(here, config)
    listed = set(load_table("results/manifest.tsv")["file"])
    assert {f"rsa/b/group/gain_hemi-{letter}.func.gii" for letter in "LR"} <= listed
    Path("results/decoding/kept/sub-01/ridge_map_hemi-R.func.gii").unlink()
    assert jobs_run(snakemake(here, config, "-n")) - {"write_report", "write_manifest"} == {
        "save_linear/kept/ridge/sub-01"
    }
    Path("mesh/R.surf.gii").write_text(Path("mesh/R.surf.gii").read_text() + "\n")
    assert "map_tests/b/sub-02" in jobs_run(snakemake(here, config, "-n"))


def test_subjects_on_their_own_meshes_and_data_without_one_are_analysed_by_region(here):
    config = study("gifti", SUBJECTS[:3])
    config["datasets"]["d"] |= {"mesh": None, "space": "fsnative"}
    config["decoding"] = {"a": config["decoding"]["a"] | {"searchlight": False}}
    config["encoding"]["c"]["correction"] = "max"
    for subject, names in zip(SUBJECTS, ({1: "patch", 2: "far"}, {1: "patch"}, {1: "patch", 2: "far"})):
        write_gifti(subject + ATLAS, np.where(planted(), 1, 2 * (np.arange(600) > 500)), names=names)
    for analysis in (config["decoding"]["a"], config["rsa"]["b"], config["encoding"]["c"]):
        analysis["atlas"] = "{subject}" + ATLAS
    run_jobs(config)
    assert load_table("results/decoding/a/group.tsv").set_index("region")["n"].to_dict() == {"patch": 3, "far": 2}
    assert np.nanmean(read_map("results/encoding/c/sub-01/seen_total", "gifti")[planted()]) > 0.3


def test_a_signal_on_one_bank_of_a_sulcus_is_not_found_on_the_other(here, rng):
    files = fetch_surf_fsaverage()
    (pial, triangles), (white, _) = (nib.load(files[name]).agg_data() for name in ("pial_left", "white_left"))
    points = (pial.astype(float) + white) / 2
    centre = np.linalg.norm(points - [-42, -20, 50], axis=1).argmin()  # In the central sulcus.
    along = exact_distances(Mesh(points, triangles), [centre])[0]
    bank, facing = along <= 4, (np.linalg.norm(points - points[centre], axis=1) <= 8) & (along > 14)
    assert facing.sum() >= 5  # A sphere would reach these.

    order, values = np.tile(np.arange(16), 3), rng.normal(size=(48, 2 * len(points)))
    values[:, np.flatnonzero(bank)] += 3 * surfaces.FEATURES[0, order] @ rng.normal(size=(3, bank.sum()))
    rdm = pdist(surfaces.FEATURES[0], "sqeuclidean")
    result = voxlens.compare_models(
        write_gifti("{hemi}.func.gii", values), {"seen": rdm}, order, np.arange(48) // 16, mesh="fsaverage5", radius=8
    )
    found = result.maps["seen_total_pfwe"]["L"].agg_data() <= 0.05
    assert found[bank].all()
    assert not found[facing].any()
    assert along[found].max() <= 12.1


def test_python_takes_paths_and_marks_and_explains_what_it_cannot_take(here):
    entry, trials = write_dataset("cifti"), pd.read_csv("cifti01.csv")
    path, cortex, models = "sub-01.dscalar.nii", np.arange(634) < 580, {"seen": surfaces.FEATURES[0]}
    stimuli = trials["stimulus"].str[1:].astype(int)
    result = voxlens.encode(
        path, models, stimuli, trials["run"], mask=cortex, regions={"back": write_gifti("{hemi}.gii", planted())}
    )
    assert result.scores["total"][0] > 0.3
    assert_array_equal(np.isfinite(result.maps["seen_total"].get_fdata()[0]), cortex)
    assert result.maps["seen_total"].header.get_axis(1) == surfaces.brain_models()
    assert voxlens.decode(path, trials["category"], trials["run"], permutations=19).scores["p"][0] <= 0.05
    assert voxlens.compare_models(path, models, stimuli, trials["run"], mesh=entry["mesh"], draws=0).maps
    for given, options, message in [
        (path, {"radius": 6}, "Give `mesh`"),
        (path, {"mask": np.ones(5)}, "an array of 634 marks"),
        ({"L": nib.load("L.gii"), "R": nib.load("R.gii")}, {}, "as the path"),
        (["L.gii", "R.gii"], {}, "as the path"),
    ]:
        with pytest.raises(voxlens.InputError, match=message):
            voxlens.compare_models(given, models, stimuli, trials["run"], **options)


def test_pain_decodes_on_the_surface_where_it_does_in_the_volume(real, here):
    found = pain_maps(real / "pain", permutations=19)
    assert found["r"] > 0.6
    assert found["significant"] > 1000
