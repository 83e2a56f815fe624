"""Chooses the encoder that the settings name."""

from memgrpc.models.encoder import Encoder
from memgrpc.settings import Settings


def load_encoder(settings: Settings) -> Encoder:
    # Imported here, on the loading thread, so that the server listens sooner.
    from memgrpc.models.onnx_encoder import OnnxEncoder

    return OnnxEncoder(settings.embedder)
