# Abacist itself, for compose.yaml: the app, the API and the workers. Code runs in Dockerfile.sandbox.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir "uv>=0.9"

ENV UV_PROJECT_ENVIRONMENT=/opt/abacist UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# The libraries come first, so that a change to Abacist does not install them again.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --frozen --no-dev --extra server --extra team --no-install-project
COPY . .
RUN /opt/uv/bin/uv sync --frozen --no-dev --extra server --extra team --no-editable \
    && useradd --uid 10001 --create-home abacist \
    && install -d -o abacist -m 700 /abacist-home

ENV PATH=/opt/abacist/bin:$PATH ABACIST_HOME=/abacist-home
USER abacist
WORKDIR /abacist-home
ENTRYPOINT ["abacist"]
