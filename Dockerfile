# See docs/deploy.md.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS="$TARGETOS" GOARCH="$TARGETARCH" go build -trimpath -ldflags=-s -o /hamr ./cmd/hamr \
    && install -d -m 700 /own/data /own/cache /own/backups /own/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hamr /usr/local/bin/hamr
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /own/ /
USER 65532:65532
ENV PATH=/usr/local/bin \
    HOME=/cache \
    XDG_CACHE_HOME=/cache \
    HAMR_DATA_DIR=/data \
    HAMR_LISTEN=0.0.0.0:11435
VOLUME ["/data", "/cache"]
EXPOSE 11435
# A start may first restore a backup, and reads every page of the store.
HEALTHCHECK --interval=10s --timeout=6s --start-period=10m CMD ["hamr", "health"]
ENTRYPOINT ["hamr"]
CMD ["serve"]
