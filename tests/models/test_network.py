import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data

from voxlens.errors import InputError
from voxlens.models import network
from voxlens.study.config import model_settings

timm = pytest.importorskip("timm", reason="needs the network extra")
NAME = "resnet18.a1_in1k"


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    network.download(NAME, weights := tmp_path_factory.mktemp("weights") / "resnet18.safetensors")
    return model_settings("network", name=NAME, layer="fc", weights=str(weights))


def test_the_pretrained_network_sees_a_cat_and_its_layers_match_timm(settings, tmp_path):
    import torch

    (image := Image.fromarray(data.chelsea()).resize((224, 224))).save(path := tmp_path / "cat.png")
    assert settings.extractor()(path).values.argmax() in range(281, 286)  # ImageNet's cats.
    pixels = (np.array(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    stages = timm.create_model(NAME, pretrained=True, features_only=True).eval()
    expected = stages(torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None])[3].detach()
    assert_allclose(settings.but(layer="layer3").extractor()(path).values, expected, atol=1e-3)


def test_a_misspelt_layer_gets_the_nearest_name(settings):
    with pytest.raises(InputError, match="Did you mean 'layer3'"):
        settings.but(layer="layer_3").extractor()


def cat(folder):
    """Write a picture of the networks' size, and return it with its normalised pixels."""
    import torch

    (image := Image.fromarray(data.chelsea()).resize((224, 224))).save(path := folder / "cat.png")
    pixels = (np.array(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return path, torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]


def test_swins_published_weights_load_as_in_timm(tmp_path):
    name, (path, pixels) = "swin_tiny_patch4_window7_224.ms_in1k", cat(tmp_path)
    network.download(name, weights := tmp_path / "weights.safetensors")
    found = model_settings("network", name=name, layer="head", weights=str(weights)).extractor()(path).values
    assert_allclose(found, timm.create_model(name, pretrained=True).eval()(pixels).detach(), atol=1e-3)
    assert found.argmax() in range(281, 286)


def test_a_fine_tuned_head_runs_as_in_testing_and_a_list_of_layers_is_refused(tmp_path):
    from safetensors.torch import save_file

    model, (path, pixels) = timm.create_model("efficientvit_m0", num_classes=5).eval(), cat(tmp_path)
    save_file(model.state_dict(), weights := tmp_path / "own.safetensors")
    settings = model_settings("network", name="efficientvit_m0", layer="head", weights=str(weights))
    assert_allclose(settings.extractor()(path).values, model(pixels).detach(), rtol=1e-3, atol=1e-7)
    listed = next(name for name, layer in model.named_modules() if type(layer).__name__ == "ModuleList")
    with pytest.raises(InputError, match=f"no output of its own at '{listed}'. Did you mean '{listed}"):
        settings.but(layer=listed).extractor()
