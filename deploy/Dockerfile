# From the root of a clone: docker build -f deploy/Dockerfile -t memgrpc .

FROM python:3.11-bookworm AS build
# Or hnswlib would be compiled for the CPU of the machine that builds the image.
ENV HNSWLIB_NO_NATIVE=1 \
    HF_HOME=/opt/memgrpc/models/hub \
    XDG_CACHE_HOME=/var/cache
WORKDIR /src
COPY . .
RUN python3 -m venv /opt/memgrpc/venv \
 && /opt/memgrpc/venv/bin/pip install --no-cache-dir ".[all]"
RUN /opt/memgrpc/venv/bin/python deploy/fetch_models.py \
 && chmod -R a+rX /opt/memgrpc /var/cache/memgrpc

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/memgrpc memgrpc \
 && install -d -o memgrpc -g memgrpc -m 700 /var/lib/memgrpc
COPY --from=build /opt/memgrpc /opt/memgrpc
# Exports made above are read from here. That of a mounted model is written to the volume.
COPY --from=build /var/cache/memgrpc /var/cache/memgrpc
# The data folder is inside the volume, whose own root may belong to another user.
ENV PATH=/opt/memgrpc/venv/bin:$PATH \
    HF_HOME=/opt/memgrpc/models/hub \
    HF_HUB_OFFLINE=1 \
    XDG_CACHE_HOME=/var/lib/memgrpc/cache \
    MEMGRPC_DATA=/var/lib/memgrpc/data \
    MEMGRPC_METRICS=127.0.0.1:9464 \
    MEMGRPC_LOG_FORMAT=json
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/memgrpc
EXPOSE 50051 9464
HEALTHCHECK --start-period=30s \
    CMD ["python3", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["memgrpc"]
CMD ["serve"]
