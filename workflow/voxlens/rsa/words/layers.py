"""A model comparison's maps, as they are drawn."""

from collections.abc import Mapping

import numpy as np

from voxlens.report.figures import GREEN
from voxlens.report.maps import Layer
from voxlens.rsa.map_tables import thresholded
from voxlens.spaces.maps import MapByName
from voxlens.spaces.space import Space
from voxlens.stats.options import Criterion
from voxlens.types import Facts


def read_layers(
    map_named: MapByName, colours: Mapping[str, str], criterion: Criterion, tests: Facts
) -> tuple[list[Layer], Space]:
    """Read the signed effect behind each test and, for several models, the gain. The unique parts come first."""
    layers, several = [], len(colours) > 1
    titles = {"unique": "unique to {}", "total": "all of {}"} if several else {"total": "{}"}
    for part, title in titles.items():
        for model, colour in colours.items():
            found, test = thresholded(map_named, model, part, criterion), f"{model}_{part}"
            layer = Layer(
                key=test if several and part == "total" else model,
                title=title.format(model),
                colour=colour,
                measure="partial" if part == "unique" else "r",
                values=found.effect,
                clusters=found.clusters,
                criterion=criterion,
                p=found.p,
                variance=found.at_peak["peak"],
                floor=tests.get("smallest_p", {}).get(test, 0),
                withheld=tests.get("withheld", {}).get(test),
            )
            layers.append(layer)
    if several:
        # Nothing tests the gain itself. But where two models each have a part of their own, neither suffices alone.
        unique, title = layers[: len(colours)], "gain, where two unique parts pass"
        clusters = found.space.clusters(np.sum([layer.shown for layer in unique], axis=0) > 1)
        floor = sorted(layer.floor for layer in unique)[1]
        withheld = next(filter(None, (layer.withheld for layer in unique)), None)
        gain = map_named("gain").values
        layers.append(Layer("gain", title, GREEN, "gain", gain, clusters, criterion, floor=floor, withheld=withheld))
    return layers, found.space
