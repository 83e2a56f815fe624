# Three nodes over one PostgreSQL, behind a proxy. docs/cluster.md has the commands.
name: memgrpc

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  command: [serve, --listen=0.0.0.0:50051]  # refused until a token has been created
  environment:
    MEMGRPC_STORE: postgresql://memgrpc@postgres/memgrpc
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
  depends_on:
    postgres: {condition: service_healthy}
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: memgrpc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memgrpc]
      interval: 2s
      retries: 30
    restart: unless-stopped
  node1: *node
  node2: *node
  node3: *node
  proxy:
    image: haproxy:2.8
    environment:
      LISTEN: 0.0.0.0:50051
      NODE_1: node1:50051
      NODE_2: node2:50051
      NODE_3: node3:50051
    volumes: [./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
    ports: [127.0.0.1:50051:50051]
    depends_on: [node1, node2, node3]
    restart: unless-stopped

volumes:
  postgres:
