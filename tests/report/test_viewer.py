"""The viewer in Chromium, against the tables and maps that it shows."""

import base64
import re
import zlib
from contextlib import chdir
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.datasets import MNI152_FILE_PATH, fetch_surf_fsaverage

from browser import opened
from samples import run_jobs, save_image
from voxlens.errors import InputError
from voxlens.files.storage import load_table
from voxlens.report.backdrops import Backdrop
from voxlens.report.maps import Layer
from voxlens.report.sheets import Sheets
from voxlens.report.viewer import JOINT_SHARES, VIEWER_CHARACTERS, ZERO, Views
from voxlens.spaces.grid import Grid
from voxlens.spaces.templates import mni_template
from voxlens.spaces.volume import Volume
from voxlens.stats.options import Criterion
from voxlens.study.steps.import_dataset import ImportDataset
from voxlens.study.study import Study

SHAPE = (12, 7, 6)
# The voxels run leftwards and are not cubes, and the axes are swapped.
AFFINE = np.array([[0, -4.0, 0, 10.5], [5, 0, 0, -70], [0, 0, 6, -11], [0, 0, 0, 1]])
DECODING, RSA = 0, 1


def study(folder, subjects="12345"):
    """Both ends of a slab read one model's features, and the other model is noise."""
    rng, names = np.random.default_rng(0), [f"s{number}" for number in range(16)]
    features, ends = rng.normal(size=(2, 16, 3)), np.abs(np.indices(SHAPE)[0] - 5.5) > 4
    for model, values in zip(("seen", "other"), features):
        pd.DataFrame(values, names).to_csv(folder / f"{model}.csv")
    for subject in subjects:
        order = np.concatenate([rng.permutation(16) for _ in range(3)])
        signal = rng.normal(size=(*SHAPE, 3)) @ features[0, order].T * ends[..., None]
        save_image(folder / f"{subject}.nii", np.float32(0.6 * signal + rng.normal(size=signal.shape)), AFFINE)
        trials = {"run": np.arange(48) // 16, "stimulus": np.take(names, order), "category": features[0, order, 0] > 0}
        pd.DataFrame(trials).to_csv(folder / f"{subject}.csv", index=False)
    files = {"betas": "{subject}.nii", "trials": "{subject}.csv", "space": "MNI152NLin6Asym", "simulated": True}
    return {
        "datasets": {"d": {"format": "nifti", "subjects": list(subjects), **files}},
        "decoding": {"a": {"dataset": "d", "searchlight": True, "splits": ["runs"], "permutations": 99}},
        "models": {
            model: {"kind": "features", "path": f"{model}.csv", "distance": "euclidean"} for model in ("seen", "other")
        },
        "rsa": {"b": {"dataset": "d", "models": ["seen", "other"], "draws": 200}},
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    with chdir(folder):
        run_jobs(study(folder))
    return folder / "results"


def viewer_of(page, number):
    viewer = page.locator(".viewer").nth(number)
    settled(viewer)
    return viewer


def settled(viewer):
    """Return the readout once the viewer has drawn."""
    viewer.and_(viewer.page.locator("[aria-busy=false]")).wait_for()
    return viewer.locator("output").inner_text()


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def pixels(viewer):
    return viewer.locator("canvas").evaluate_all("all => all.map(canvas => canvas.toDataURL())")


def rounds_up(shown, p):
    return p * (1 - 1e-4) <= shown <= 1.1 * p


@pytest.mark.parametrize(("number", "table"), [(DECODING, "decoding/a"), (RSA, "rsa/b")])
def test_every_cluster_row_leads_to_a_readout_that_equals_it(results, number, table):
    rows, seen = load_table(results / table / "clusters.tsv"), 0
    assert rows["subject"].nunique() >= 5
    with opened(results / "report.html") as page:
        viewer = viewer_of(page, number)
        viewer.locator("details").evaluate("part => part.open = true")
        for button in viewer.locator(".go").all():
            button.click()
            x, y, z, *values, p, voxels, smallest = numbers(settled(viewer))
            unit = viewer.locator(".unit").input_value()
            who = {"Gr": "group", "Av": "average"}.get(unit[:2]) or unit.split()[1]
            (row,) = rows[(rows[["subject", "peak_x", "peak_y", "peak_z"]] == [who, x, y, z]).all(axis=1)].itertuples()
            expected = [row.peak_partial, 100 * row.peak] if number == RSA else [100 * row.peak]
            assert values == [float(f"{value:.{digits}f}") for value, digits in zip(expected, [3, 1][-len(expected) :])]
            assert (rounds_up(p, row.peak_p), voxels, rounds_up(smallest, row.p)) == (True, row.voxels, True)
            seen += 1
    assert seen == len(rows)


def test_a_click_on_the_templates_cortex_reads_the_voxel_that_the_vertex_lies_in(results):
    image, files = nib.load(results / "decoding/a/group/auto_runs_accuracy.nii.gz"), fetch_surf_fsaverage()
    sheet = Sheets("d", "MNI").of(Volume.on(Grid.of(image)))
    pixels = np.argwhere(np.isfinite(sheet.pixels(np.ones(np.prod(SHAPE)))))
    with opened(results / "report.html") as page:
        viewer, read = viewer_of(page, DECODING), 0
        scale = viewer.locator(".cortex").bounding_box()["width"] / sheet.cortex.vertex.shape[1]
        for y, x in pixels[:: len(pixels) // 8].tolist():
            viewer.locator(".cortex").click(position={"x": (x + 0.5) * scale, "y": (y + 0.5) * scale})
            if (text := settled(viewer)).endswith("not analysed."):  # A click is rounded to the screen's pixels.
                continue
            vertex, *place, shown = numbers(text)[:5]
            meshes = (nib.load(files[f"{kind}_{text.split()[0].lower()}"]) for kind in ("white", "pial"))
            assert np.abs(np.mean([mesh.agg_data()[0][int(vertex)] for mesh in meshes], axis=0) - place).max() < 6
            voxel = nib.affines.apply_affine(np.linalg.inv(AFFINE), place).round().astype(int)
            assert shown == pytest.approx(100 * image.get_fdata()[*voxel], abs=0.051)
            read += 1
    assert read >= 6
    assert (results / "report_figures/a_map_group_auto_runs_surface.svg").exists()


def test_a_typed_place_reads_the_maps_and_stays_when_the_map_changes(results):
    voxel = (5, 2, 4)  # In the middle, where nothing was planted.
    place = nib.affines.apply_affine(AFFINE, voxel)
    with opened(results / "report.html") as page:
        viewer = viewer_of(page, RSA)
        for axis, value in zip("xyz", place + 1):
            viewer.get_by_label(f"{axis} in millimetres").fill(f"{value:g}")
            page.keyboard.press("Enter")
        for unit, label in (("group", "Group"), ("sub-3", "Subject 3")):
            viewer.locator(".unit").select_option(f"{label} (simulated)")
            for layer, effect, test in (
                ("all of other", "other_r", "other_total"),
                ("unique to seen", "seen_partial", "seen_unique"),
            ):
                settled(viewer)
                viewer.locator(".layer").select_option(layer)
                *at, value, p = numbers(text := settled(viewer))
                true, true_p = (
                    nib.load(results / f"rsa/b/{unit}/{name}.nii.gz").dataobj[voxel]
                    for name in (effect, f"{test}_pfwe")
                )
                assert (at, value, rounds_up(p, true_p)) == (list(place), round(float(true), 3), True)
                assert "does not pass" in text
        viewer.get_by_label("x in millimetres").fill("500")
        page.keyboard.press("Enter")
        assert "not analysed" in settled(viewer)


def test_after_back_the_menus_and_the_slices_are_as_they_were(results):
    with opened(results / "report.html") as page:
        viewer = viewer_of(page, RSA)
        at_first = pixels(viewer)
        viewer.locator(".unit").select_option("Subject 2 (simulated)")
        settled(viewer)
        viewer.locator(".layer").select_option("all of seen")
        viewer.locator(".all").check()
        before = settled(viewer), pixels(viewer)
        page.locator("nav a").first.click()
        page.wait_for_function("history.state")  # The viewer hears of the jump a moment later.
        page.goto("about:blank")
        page.go_back()
        assert (settled(viewer), pixels(viewer)) == before
        assert before[1] != at_first
        assert [viewer.locator(menu).input_value() for menu in (".unit", ".layer")] == [
            "Subject 2 (simulated)",
            "all of seen",
        ]
        assert viewer.locator(".all").is_checked()


def test_every_view_has_a_colour_scale_and_an_empty_one_says_why(results):
    empty = set()
    with opened(results / "report.html") as page:
        for viewer in (viewer_of(page, DECODING), viewer_of(page, RSA)):
            for unit in range(viewer.locator(".unit option").count()):
                viewer.locator(".unit").select_option(index=unit)
                settled(viewer)
                for layer in range(viewer.locator(".layer option").count()):
                    viewer.locator(".layer").select_option(index=layer)
                    settled(viewer)
                    low, high = numbers(viewer.locator(".scale").inner_text())
                    assert low < high
                    assert viewer.locator(".ramp").evaluate(
                        "ramp => ramp.offsetWidth && ramp.style.background.includes('gradient')"
                    )
                    empty.update(viewer.locator(".empty:visible").all_inner_texts())
            assert "MNI152 template" in viewer.locator(".about").inner_text()
    assert any(text.startswith("No voxel passes. The smallest p is") for text in empty)


def test_voxels_that_do_not_pass_look_different_from_those_that_do(results):
    colourful = """canvas => {
        const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
        pen.drawImage(canvas, 0, 0);
        const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
        return 4 * data.filter((red, n) => n % 4 === 0 && red > data[n + 1] + 15).length / data.length;
    }"""
    with opened(results / "report.html") as page:
        viewer = viewer_of(page, RSA)
        viewer.locator(".layer").select_option("unique to other")
        axial = viewer.locator("canvas").nth(2)
        assert (settled(viewer), axial.evaluate(colourful))[1] == 0
        viewer.locator(".all").check()
        assert 0.01 < (settled(viewer), axial.evaluate(colourful))[1] < 0.2  # Dots cover a fifth of their voxels.


def test_on_a_phone_the_keyboard_reaches_named_slices_with_the_readout_in_sight(results):
    with opened(results / "report.html", 375, 600) as page:
        viewer = viewer_of(page, RSA)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        viewer.locator(".all").focus()
        for name, axis, step in (("Sagittal", 1, 5), ("Coronal", 0, 4), ("Axial", 0, 4)):
            page.keyboard.press("Tab")
            assert page.locator(":focus").get_attribute("aria-label").startswith(f"{name} slice at")
            for _ in range(12):
                page.keyboard.press("ArrowLeft")
            before = numbers(settled(viewer))
            page.keyboard.press("ArrowRight")
            assert numbers(settled(viewer))[axis] == before[axis] + step
            box = viewer.locator("output").bounding_box()
            assert 0 <= box["y"] <= 600 - box["height"]


def test_the_template_is_nilearns():
    assert mni_template().samefile(MNI152_FILE_PATH)


def test_a_subjects_own_image_is_drawn_in_place_and_only_near_the_brain(tmp_path):
    head = np.ones((60, 60, 60), np.float32)
    head[34:38, 24:28, 30:34] = 2  # Around (+5.5, -4.5, +1.5) mm.
    path = save_image(tmp_path / "t1.nii", head, nib.affines.from_matvec(np.eye(3), [-30] * 3))
    grid = Grid((15, 15, 15), nib.affines.from_matvec(4 * np.eye(3), [-28.5] * 3))
    analysed = np.linalg.norm(np.indices(grid.shape) - 7, axis=0) < 3
    levels = Backdrop.of("sub-1", {"1": path}, "MNI").levels(grid, analysed, zoom=2)
    millimetres = -29.5 + 2 * np.argwhere(levels)
    assert np.linalg.norm(millimetres + 0.5, axis=1).max() < 20
    assert levels[17:19, 12:14, 15:17].min() == levels.max()


def test_an_anatomy_that_lies_elsewhere_is_refused_and_a_new_one_redoes_no_import(here):
    config = study(here, "1")
    before = ImportDataset.plan(Study(config).data["d"], "1").step.settings()
    config["datasets"]["d"]["anatomy"] = "t1_{subject}.nii"
    save_image("t1_1.nii", np.ones((5, 5, 5), np.float32), nib.affines.from_matvec(np.eye(3), [300] * 3))
    with pytest.raises(InputError, match=r"t1_1\.nii misses the data"):
        Study(config).check()
    assert ImportDataset.plan(Study(config).data["d"], "1").step.settings() == before


@pytest.mark.parametrize(("radius", "step"), [(12, 1), (24, 50)])
def test_thirty_subjects_at_2_mm_fit_with_their_clusters_and_peaks_intact(rng, radius, step):
    depth = np.linalg.norm(np.indices((97, 115, 97)) - 48, axis=0)
    space = Volume(depth < 38, Grid(depth.shape, np.diag([2.0, 2, 2, 1])))
    passes, values = depth[space.mask] < radius, rng.normal(0.3, 0.03, (5, space.size))
    layers = [
        Layer("a", "a", "#000000", "r", each, passes * 1, Criterion(), rng.random(space.size), each**2)
        for each in values
    ]
    views = Views(VIEWER_CHARACTERS // (30 + 2 * JOINT_SHARES))
    views.add(
        "sub-1",
        layers,
        space,
        SimpleNamespace(backdrop=lambda unit: Backdrop.of(unit, {}, "MNI"), sheets=Sheets("d", None)),
    )
    view = views.views["1"]
    assert len(view["data"]) + len(view["mask"]) + len(views.backdrops[0]["data"]) <= views.allowance
    low, high = (
        np.frombuffer(zlib.decompress(base64.b64decode(view["data"])), np.uint8).reshape(2, 5, 4, -1).astype(int)
    )
    codes, peak = low + 256 * high, view["layers"][0]["peak"]
    assert (view["step"] <= step, codes[0, 0, peak] - ZERO) == (True, round(1000 * values[0, passes].max()))
    assert (codes[0, 1] == passes).all()


@pytest.mark.parametrize(("mask", "is_drawn"), [(None, False), ("head", False), ("brain", True)])
def test_an_anatomy_is_drawn_only_within_a_brain_mask(here, rng, mask, is_drawn):
    """Without one, the voxels of the face are analysed too."""
    affine = nib.affines.from_matvec(20 * np.eye(3), [-90] * 3)
    radius = 20 * np.linalg.norm(np.indices((10, 10, 10)) - 4.5, axis=0)
    save_image("betas.nii", np.float32(rng.normal(size=(10, 10, 10, 12))), affine)
    for name, size in (("head", 100), ("brain", 70)):
        save_image(f"{name}.nii", np.uint8(radius < size), affine)
    pd.DataFrame({"run": np.arange(12) // 4, "stimulus": np.arange(12) % 2}).to_csv("trials.csv", index=False)
    files = {"betas": "betas.nii", "trials": "trials.csv", "anatomy": "head.nii", "mask": mask and f"{mask}.nii"}
    analysis = {"dataset": "d", "target": "stimulus", "searchlight": True, "permutations": 0}
    study = run_jobs({"datasets": {"d": {"format": "nifti", "subjects": ["1"], **files}}, "decoding": {"a": analysis}})
    assert ("anatomical image" in (here / "results/report.html").read_text()) == is_drawn
    assert any("could show a face" in note for note in study.check()) != is_drawn
