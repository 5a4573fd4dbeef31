# From the repository's root:
#   docker build -f deploy/Dockerfile -t nightcrew .
#   docker build -f deploy/Dockerfile -t nightcrew-worker --build-arg AGENTS="@anthropic-ai/claude-code @openai/codex" .

# Debian, because the file lock's native code has no build for Alpine's musl.
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts --no-audit && npm pack --pack-destination /tmp

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/*
ARG AGENTS=""
COPY --from=build /tmp/nightcrew-*.tgz /tmp/
RUN npm install --global /tmp/nightcrew-*.tgz $AGENTS \
  && npm cache clean --force \
  && install -d -o node -g node -m 700 /data

# HOME is on the volume too, since agent CLIs keep their logins and conversations there.
ENV NIGHTCREW_HOME=/data HOME=/data
USER 1000:1000
WORKDIR /data
VOLUME /data
# tini reaps the processes that agents leave behind.
ENTRYPOINT ["tini", "--", "nightcrew"]
CMD ["start", "--no-worker"]
