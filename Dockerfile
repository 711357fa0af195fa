FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --pack-destination /tmp

FROM node:22-bookworm-slim
COPY --from=build /tmp/dowser-*.tgz /tmp/
RUN npm install --global /tmp/dowser-*.tgz \
  && dowser install-browser \
  && rm -rf /tmp/* /root/.npm /var/lib/apt/lists/*
# It runs as root, so Chromium runs without its sandbox, which a container's default profile would not let start.
WORKDIR /data
ENTRYPOINT ["dowser"]
