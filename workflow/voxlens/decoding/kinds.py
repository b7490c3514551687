"""The decoders that a config can name."""

from voxlens.decoding.decoder import StudyDecoder
from voxlens.registry import Registry

DECODERS = Registry[StudyDecoder](
    "kind",
    {
        "auto": "voxlens.decoding.auto:AutoDecoder",
        "correlation": "voxlens.decoding.correlation:CorrelationDecoder",
        "ridge": "voxlens.decoding.ridge:RidgeDecoder",
        "svm": "voxlens.decoding.svm:SVMDecoder",
        "lda": "voxlens.decoding.lda:LDADecoder",
        "logistic": "voxlens.decoding.logistic:LogisticDecoder",
        "cnn": "voxlens.decoding.cnn:CNNDecoder",
    },
)
