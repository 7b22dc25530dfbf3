ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X errand/cli.Version=${VERSION}" -o /errand .

FROM ${BASE_IMAGE}
# More Debian packages for commands to use. With chromium, the browser tools work.
ARG PACKAGES=""
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates curl file gawk git jq make openssh-client python3 python3-venv tini unzip xz-utils zip ${PACKAGES} \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home errand \
 && install -d -o errand -g errand -m 0700 /var/lib/errand
COPY --from=build /errand /usr/local/bin/errand

USER 10001:10001
WORKDIR /var/lib/errand
ENV HOME=/home/errand ERRAND_ADDR=:8420 ERRAND_DATA=/var/lib/errand/data ERRAND_WORKSPACE=/var/lib/errand/workspace
VOLUME /var/lib/errand
EXPOSE 8420
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
  CMD curl -fsS --noproxy '*' "http://localhost:${ERRAND_ADDR##*:}/healthz" || exit 1
# tini reaps the processes that MCP servers and browsers leave behind.
ENTRYPOINT ["tini", "--", "errand"]
