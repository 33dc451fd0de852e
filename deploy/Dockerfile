# Two images: `server` for the gateway and the services, and `worker` for what runs a project's code.
#   docker build --file deploy/Dockerfile --target worker --tag houle-worker .

FROM node:22-bookworm-slim AS node

FROM golang:1.26-bookworm AS build
COPY --from=node /usr/local/bin/ /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/ /usr/local/lib/node_modules/
WORKDIR /src
COPY . .
ENV GOWORK=off GOFLAGS=-trimpath
RUN --mount=type=cache,target=/root/.cache --mount=type=cache,target=/go/pkg/mod scripts/build

FROM debian:bookworm-slim AS base
ARG UID=1000
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid "$UID" --create-home houle \
    && install --directory --owner houle /var/lib/houle /data /secrets/services /secrets/worker /secrets/postgres /secrets/nats
ENV HOULE_HOME=/var/lib/houle LANG=C.UTF-8
WORKDIR /home/houle
ENTRYPOINT ["houle"]

FROM base AS worker
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential cargo cmake default-jdk-headless git-lfs jq maven \
        pkg-config procps python3 python3-pip python3-venv ripgrep ruby unzip \
    && rm -rf /var/lib/apt/lists/*
COPY --from=node /usr/local/bin/ /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/ /usr/local/lib/node_modules/
COPY --from=build /usr/local/go/ /usr/local/go/
ENV PATH=/usr/local/go/bin:$PATH
# The versions that Houle's tests drive.
COPY scripts/agents /tmp/agents
RUN sed -n 's/^pinned=(\(.*\))$/\1/p' /tmp/agents | xargs npm install --global --no-audit --no-fund \
    && npm cache clean --force && rm /tmp/agents
COPY --from=build /src/bin/houle /usr/local/bin/houle
USER houle
CMD ["worker"]

FROM base AS server
COPY --from=build /src/bin/houle /usr/local/bin/houle
USER houle
