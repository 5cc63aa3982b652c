# From the top of the checkout: docker build -f cmd/dist/packaging/Dockerfile -t millrace .

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN make build GOOS=linux GOARCH="$TARGETARCH" VERSION="$VERSION" BIN=/out/millrace

# The exec source and config filters run commands, so the image has a shell and tools such as tail.
FROM debian:bookworm-slim
RUN groupadd --gid 10001 millrace \
    && useradd --uid 10001 --gid millrace --home-dir /var/lib/millrace --no-create-home --shell /usr/sbin/nologin millrace \
    && install -d -o millrace -g millrace -m 750 /var/lib/millrace
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/millrace /usr/bin/millrace
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV HOME=/var/lib/millrace PWD=/var/lib/millrace
WORKDIR /var/lib/millrace
VOLUME /var/lib/millrace
ENTRYPOINT ["millrace"]
CMD ["agent", "--conf", "/etc/millrace", "--conf-file", "/etc/millrace/flume.conf"]
