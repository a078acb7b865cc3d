# From the top of the repository: docker build -f deploy/Dockerfile -t payrecon .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /payrecon ./cmd/payrecon

# Certificates and /tmp, and no shell. The time zones are in the binary.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /payrecon /usr/local/bin/payrecon
# Kubernetes can only verify runAsNonRoot for a number.
USER 65532:65532
ENV PAYRECON_CONFIG=/etc/payrecon/payrecon.yaml
ENTRYPOINT ["/usr/local/bin/payrecon"]
CMD ["run"]
