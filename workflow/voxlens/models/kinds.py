"""The models that a config can name."""

from voxlens.models.model import Model
from voxlens.registry import Registry

MODELS = Registry[Model](
    "kind",
    {
        "hmax": "voxlens.models.hmax:HMAXModel",
        "bow": "voxlens.models.bow:BagOfWordsModel",
        "pixels": "voxlens.models.pixels:PixelsModel",
        "gabor": "voxlens.models.gabor:GaborModel",
        "network": "voxlens.models.network:NetworkModel",
        "features": "voxlens.models.given:FeaturesModel",
        "rdm": "voxlens.models.given:RDMModel",
        "category": "voxlens.models.category:CategoryModel",
    },
)
