# Abacist for a team. Read docs/team.md first: the workers hold the Docker socket.
name: abacist

x-abacist: &abacist
  build:
    context: .
    args:
      BASE_IMAGE: ${ABACIST_BASE_IMAGE:-python:3.11-slim-bookworm}
    network: ${ABACIST_BUILD_NETWORK:-default}
  # The app and the API face the network, so of .env they get only what is named here: no model key.
  environment: &shared
    ABACIST_DATABASE_URL: postgresql://abacist:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/abacist
    ABACIST_REDIS_URL: redis://:${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}@redis/0
    ABACIST_HOME: /abacist-home
    ABACIST_SOURCES:
    ABACIST_PRIVACY:
    ABACIST_CROSS_CHECK:
    ABACIST_MEMORY_MB:
    ABACIST_MAX_UPLOAD_MB:
    ABACIST_REQUESTS_PER_MINUTE:
    ABACIST_RUNS_PER_USER:
    TZ:
  volumes:
    - home:/abacist-home
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  app:
    <<: *abacist
    command: [app, --host, 0.0.0.0, --port, "8501", --no-browser]
    ports: ["127.0.0.1:8501:8501"]

  api:
    <<: *abacist
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8600:8600"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8600/v1/health')"]

  worker:
    <<: *abacist
    command: [worker]
    env_file: .env
    environment:
      <<: *shared
      ABACIST_SOURCES: "" # snapshots are taken by the app and the API
      ABACIST_SANDBOX: docker
      DOCKER_HOST: unix:///var/run/docker.sock
    volumes:
      - home:/abacist-home
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    group_add: ["${DOCKER_GID:?Put DOCKER_GID in .env, the group that owns the Docker socket}"]
    stop_grace_period: 2m
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: abacist
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - records:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, abacist]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # It keeps nothing on disk: a message that is lost is sent again.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
  records:
