"""Chooses the encoder that the settings name."""

from concurrent.futures import Executor

from memgrpc.models.embedder import cores
from memgrpc.models.encoder import Encoder
from memgrpc.models.remote_encoder import RemoteEncoder
from memgrpc.settings import Settings
from memgrpc.text.rules import Rules


def load_encoder(settings: Settings, poster: Executor) -> Encoder:
    if settings.embedder_url:
        return RemoteEncoder(settings, poster)
    # Imported here, on the loading thread, so that the server listens sooner.
    from memgrpc.models.onnx_encoder import OnnxEncoder

    threads = min(settings.query_threads, cores())
    return OnnxEncoder(settings.embedder, threads, stem=Rules(settings.stemmer).stem)
