"""The decoders that a config can name."""

from voxlens.decoding.decoder import StudyDecoder
from voxlens.registry import Registry

DECODERS = Registry[StudyDecoder](
    "kind",
    {
        "svm": "voxlens.decoding.svm:SVMDecoder",
        "lda": "voxlens.decoding.lda:LDADecoder",
        "logistic": "voxlens.decoding.logistic:LogisticDecoder",
        "cnn": "voxlens.decoding.cnn:CNNDecoder",
    },
)
