"""The server's certificate, for both the gRPC and the HTTP port."""

import ssl

import grpc

from memgrpc.errors import InvalidArgument, invalid
from memgrpc.settings import Settings


def ssl_context(settings: Settings) -> ssl.SSLContext | None:
    """None if TLS is off."""
    if not (settings.tls_cert or settings.tls_key or settings.tls_client_ca):
        return None
    for name in ("tls_cert", "tls_key"):
        if not getattr(settings, name):
            raise invalid(name, "is required for TLS")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(str(settings.tls_cert), settings.tls_key, password=lambda: b"")
    except OSError as error:
        problem = (
            f"{settings.tls_cert} and {settings.tls_key} are not a PEM certificate and its key"
        )
        raise InvalidArgument(f"{problem} with no passphrase: {error}", field="tls_cert") from None
    if settings.tls_client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        try:
            context.load_verify_locations(settings.tls_client_ca)
        except OSError as error:
            raise invalid("tls_client_ca", f"is no file of PEM certificates: {error}") from None
    return context


def grpc_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not ssl_context(settings):  # which also finds bad files: gRPC would only fail to listen
        return None
    assert settings.tls_key and settings.tls_cert
    authority = settings.tls_client_ca.read_bytes() if settings.tls_client_ca else None
    pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
    return grpc.ssl_server_credentials([pair], authority, require_client_auth=bool(authority))
