"""The decoders that a config can name."""

from voxlens.decoding.decoder import StudyDecoder
from voxlens.registry import Registry

DECODERS = Registry[StudyDecoder](
    "kind",
    {
        "auto": "voxlens.decoding.linear.auto:AutoDecoder",
        "correlation": "voxlens.decoding.linear.correlation:CorrelationDecoder",
        "ridge": "voxlens.decoding.linear.ridge:RidgeDecoder",
        "svm": "voxlens.decoding.linear.svm:SVMDecoder",
        "lda": "voxlens.decoding.linear.lda:LDADecoder",
        "logistic": "voxlens.decoding.linear.logistic:LogisticDecoder",
        "cnn": "voxlens.decoding.networks.cnn:CNNDecoder",
    },
)
