"""An embedder that is quick, and gives the same vectors on every CPU."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


def word_vector(text):
    """Small whole numbers, so that every CPU agrees to the bit. The real model's do not."""
    words = [word[:5] for word in re.findall(r"\w{3,}", text.lower())] or [text]
    hashes = [list(hashlib.shake_128(word.encode()).digest(128)) for word in words]
    return (np.array(hashes) % 15 - 7).sum(axis=0).tolist()


class WordEmbedder(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"embeddings": list(map(word_vector, texts))}).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def word_embedder():
    """Yields the settings that use it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), WordEmbedder) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{endpoint.server_port}/api/embed"
            yield {"embedder": "words", "embedder_url": url, "token_counter": "estimate"}
        finally:
            endpoint.shutdown()
