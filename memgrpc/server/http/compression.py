"""gzip, for the bodies of requests and of replies."""

import gzip
import re
import zlib

from memgrpc.errors import InvalidArgument, Unimplemented, quoted

_SMALLEST_WORTH_PACKING = 1024
_GZIP = 16 + zlib.MAX_WBITS
_ACCEPTS_GZIP = re.compile(r"\bgzip(?! ?; ?q=0(\.0*)?(,|$))", re.IGNORECASE)


class Unpacker:
    """Undoes an encoding piece by piece, and never makes more than it is asked for."""

    def __init__(self, encoding: str) -> None:
        if encoding.lower() not in ("identity", "gzip"):
            raise Unimplemented(f"the encodings are identity and gzip, not {quoted(encoding)}")
        self._gzip = zlib.decompressobj(_GZIP) if encoding.lower() == "gzip" else None

    def unpack(self, piece: bytes, most: int, is_last: bool) -> bytes:
        """Gives more than `most` bytes if the piece holds more, but maybe not all of them."""
        if self._gzip is None:
            return piece
        try:
            data = self._gzip.decompress(piece, most + 1)
        except zlib.error as error:
            raise InvalidArgument(f"the body is not gzip: {error}") from None
        if self._gzip.unused_data or (is_last and not self._gzip.eof and len(data) <= most):
            raise InvalidArgument("the body is not one whole gzip stream")
        return data


def packed(body: bytes, accept_encoding: str) -> bytes | None:
    """None unless gzip is wanted and pays."""
    if len(body) < _SMALLEST_WORTH_PACKING or not _ACCEPTS_GZIP.search(accept_encoding):
        return None
    return gzip.compress(body, compresslevel=1)  # the caller is near, so time counts for more
