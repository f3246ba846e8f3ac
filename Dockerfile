# The compiler runs on the builder's own platform, and cross-compiles for the target's.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /deckhand ./cmd/deckhand

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /deckhand /
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENV DECKHAND_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/deckhand"]
