"""One layer of a pretrained image network, through timm."""

import shutil
import threading
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from voxlens.costs import Cost
from voxlens.errors import InputError, reading, suggestion
from voxlens.files.storage import atomic
from voxlens.models.features import Extractor, Features
from voxlens.models.image_model import Dictionary, ImageModel
from voxlens.models.images import Picture, read_colour, resize
from voxlens.options import File, planning
from voxlens.types import PathLike


class NetworkModel(ImageModel):
    family: ClassVar[str] = "network"

    kind: Literal["network"] = "network"
    name: str = Field(pattern=r"^(timm/)?[\w.-]+$")
    """A timm network, such as `resnet18.a1_in1k`."""
    layer: str
    """Any of its modules, such as `layer3` or `blocks.5`."""
    weights: File | None = None
    """A safetensors file. Without it, the published weights are downloaded from huggingface.co."""

    @model_validator(mode="after")
    def _no_pickle(self) -> Self:
        if self.weights and not self.weights.endswith(".safetensors"):
            raise InputError("`weights` must be a .safetensors file; pickles can run code.")
        return self

    @property
    def download(self) -> str | None:
        return None if self.weights else self.name.removeprefix("timm/")

    def with_download(self, path: str) -> Self:
        return self.but(weights=path)

    def fetched(self, path: str) -> Self:
        if not self.download:
            return self
        download(self.download, path)
        return self.with_download(path)

    def extractor(self, dictionary: Dictionary | None = None) -> Extractor:
        return _layer_reader(self.name, self.layer, str(self.weights))

    @planning
    def files(self) -> list[str]:
        return [self.weights] if self.weights else []

    @planning
    def cost(self, images: int, learning: bool = False) -> Cost:
        return Cost(900, 10 + 0.5 * images)

    @planning
    def describe(self) -> str:
        return f"layer {self.layer} of the network {self.name}"


def _architecture(name: str, **options: object) -> Any:
    try:
        import timm
    except ImportError as error:
        raise InputError("`kind: network` needs the `network` extra, or `--sdm conda`. Install it.") from error
    name = name.removeprefix("timm/")
    if not timm.is_model(name):
        raise InputError(f"timm has no network '{name}'. {suggestion(name, timm.list_pretrained())}")
    return timm.create_model(name, **options).eval()


def download(name: str, path: PathLike) -> None:
    """Fetch a network's published weights into a safetensors file."""
    model = _architecture(name)
    from huggingface_hub import hf_hub_download

    if not (repository := model.pretrained_cfg.get("hf_hub_id")):
        raise InputError(f"'{name}' has no published safetensors weights. Give a file as `weights`.")
    try:
        source = hf_hub_download(repository, "model.safetensors")
    except Exception as error:
        raise InputError(f"{repository} could not be downloaded ({error}). Go online, or give `weights`.") from error
    with atomic(path) as copy:
        shutil.copyfile(source, copy)


def _trained(name: str, weights: str) -> Any:
    """Let timm load the file, since it knows how each family's published weights differ from today's layers."""
    published = _architecture(name).pretrained_cfg
    from safetensors import safe_open

    with reading(weights, f"safetensors weights of {name}"):
        # A fine-tuned network has its own number of classes.
        with safe_open(weights, "pt") as file:
            heads = {f"{head}.weight" for head in np.ravel(published["classifier"])} & set(file.keys())
            classes = file.get_slice(min(heads)).get_shape()[0] if heads else published["num_classes"]
        overlay = {"file": weights, "num_classes": classes, "custom_load": False}
        return _architecture(name, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=classes)


def _readable_layers(model: Any, blank: Any) -> dict[str, Any]:
    """Return the layers that give a tensor in a forward pass. Lists of layers and unused branches give none."""
    readable: dict[str, Any] = {}

    def note(name: str, layer: Any, _: Any, output: Any) -> None:
        if _first_tensor(output) is not None:
            readable[name] = layer

    hooks = [layer.register_forward_hook(partial(note, name)) for name, layer in model.named_modules()]
    model(blank)
    for hook in hooks:
        hook.remove()
    return readable


def _first_tensor(output: Any) -> Any:
    """Some layers return their attention weights or sizes beside their activations."""
    first = output[0] if isinstance(output, tuple | list) and output else output
    return first if hasattr(first, "numpy") else None


def _layer_reader(network: str, name: str, weights: str) -> Extractor:
    model = _trained(network, weights)
    import torch

    torch.set_num_threads(1)  # Images run side by side instead.
    shape = model.pretrained_cfg["input_size"]
    with torch.inference_mode():
        layers = _readable_layers(model, torch.zeros(1, *shape))
    if name not in layers:
        cause = "gives no output of its own at" if name in dict(model.named_modules()) else "has no layer"
        inside = [layer for layer in layers if layer.rpartition(".")[0] == name]
        hint = f"Did you mean '{inside[-1]}'?" if inside else suggestion(name, layers)
        raise InputError(f"{network} {cause} '{name}'. {hint}")
    seen = threading.local()
    # A copy, since a later in-place activation would overwrite the layer's output.
    layers[name].register_forward_hook(lambda _, __, out: setattr(seen, "output", _first_tensor(out).numpy().copy()))
    mean, spread = (np.array(model.pretrained_cfg[key], np.float32)[:, None, None] for key in ("mean", "std"))

    def extract(picture: Picture) -> Features:
        # The whole image is resized, never cropped: the subject saw all of it.
        planes = np.array([resize(plane, *shape[1:]) for plane in np.moveaxis(read_colour(picture), 2, 0)]).clip(0, 1)
        with torch.inference_mode():
            model(torch.from_numpy((planes - mean) / spread)[None])
        return Features(seen.output)

    return extract
