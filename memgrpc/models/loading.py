"""Chooses the encoder that the settings name."""

from concurrent.futures import Executor

from memgrpc.models.encoder import Encoder
from memgrpc.models.remote_encoder import RemoteEncoder
from memgrpc.settings import Settings
from memgrpc.text.analyzer import Analyzer


def load_encoder(settings: Settings, poster: Executor, analyzer: Analyzer) -> Encoder:
    if settings.embedder_url:
        return RemoteEncoder(settings, poster)
    # Imported here, on the loading thread, so that the server listens sooner.
    from memgrpc.models.onnx_encoder import OnnxEncoder

    return OnnxEncoder(settings.embedder, settings.query_cores, stem_keys=analyzer.learn)
