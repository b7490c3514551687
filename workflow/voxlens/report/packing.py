"""Arrays, and pictures of the cortex, as text that the page unpacks.

A picture is four planes of bytes: three of each pixel's vertex plus one, and one of its shading.
"""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from voxlens.report.sheets import Sheet
from voxlens.types import Array, Facts

_NOWHERE = -(2**15)  # The coordinates of a vertex that shows no voxel.


def packed(values: Array) -> str:
    return base64.b64encode(zlib.compress(values.tobytes())).decode()


@dataclass(frozen=True, eq=False)
class PackedCortex:
    sheet: Sheet
    stride: int = 1  # Between the pixels that are kept.

    @cached_property
    def facts(self) -> Facts:
        sheet, cortex, stride = self.sheet, self.sheet.cortex, self.stride
        numbers, shades = cortex.vertex + 1, np.rint(15 * cortex.light).astype(int) + 16 * cortex.in_sulcus
        planes = np.array([numbers & 255, numbers >> 8 & 255, numbers >> 16, shades], np.uint8)[:, ::stride, ::stride]
        tenths = None if sheet.millimetres is None else np.nan_to_num(np.rint(10 * sheet.millimetres), nan=_NOWHERE)
        return {
            "height": planes.shape[1],
            "width": planes.shape[2],
            "pixels": packed(planes),
            "labels": [(text, x / stride, y / stride) for text, x, y in cortex.labels],
            "left": sheet.left,
            "count": len(sheet.features),
            "millimetres": None if tenths is None else packed(tenths.astype("<i2")),
        }

    @property
    def characters(self) -> int:
        return len(self.facts["pixels"])

    def stand_ins(self, vertices: Sequence[int]) -> dict[int, int]:
        """Say at which vertex to mark those that have no pixel, as in a dense mesh. Negative ones are passed over."""
        if not (vertices := [vertex for vertex in vertices if vertex >= 0]):
            return {}
        cortex = self.sheet.cortex
        drawn = np.unique(cortex.vertex[:: self.stride, :: self.stride])[1:]
        if not len(hidden := np.setdiff1d(vertices, drawn)):
            return {}
        nearest = scipy.spatial.KDTree(cortex.points[drawn]).query(cortex.points[hidden])[1]
        return dict(zip(hidden.tolist(), drawn[nearest].tolist()))
