"""The formats that a config can name."""

from voxlens.datasets.reader import Source
from voxlens.registry import Registry

FORMATS = Registry[Source](
    "format",
    {
        "nifti": "voxlens.datasets.nifti:NiftiReader",
        "gifti": "voxlens.datasets.surfaces:GiftiReader",
        "cifti": "voxlens.datasets.surfaces:CiftiReader",
        "bids": "voxlens.datasets.bids:BIDSReader",
        "spm": "voxlens.datasets.spm:SPMReader",
        "feat": "voxlens.datasets.feat:FeatReader",
        "glmsingle": "voxlens.datasets.glmsingle:GLMsingleReader",
        "mitchell": "voxlens.datasets.mitchell:MitchellReader",
        "array": "voxlens.datasets.array:ArrayReader",
        "rdm": "voxlens.datasets.region_rdms:RegionRDMs",
    },
)
