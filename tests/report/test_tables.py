"""Tables and sentences as the page gives them."""

import numpy as np
import pandas as pd

from voxlens.report.nouns import worded
from voxlens.report.tables import MOST_ROWS, table
from voxlens.spaces.surface import VERTEX


def test_a_long_table_keeps_its_strongest_rows_in_their_order():
    rows = pd.DataFrame({"region": np.arange(900), "mean": np.arange(900) / 900, "p": 0.01})
    rows.loc[[3, 899], "p"] = 0.001, np.nan
    shown = table(rows, {"region": "Region", "mean": "Mean|.3f", "p": "p|p"})
    assert [int(row[0]) for row in shown.rows] == [3, *range(900 - MOST_ROWS, 899)]
    assert "the strongest 300 of 900" in shown.common


def test_the_surfaces_noun_leaves_the_users_names_alone():
    text = "Voxels of “voxels” by svm_voxels-100: no voxel, voxelwise."
    assert worded(text, VERTEX) == "Vertices of “voxels” by svm_voxels-100: no vertex, voxelwise."
