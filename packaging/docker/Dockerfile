# From the top of the checkout: docker build -f packaging/docker/Dockerfile -t context-bridge .

FROM rust:1.100-slim-trixie AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:trixie-slim
# A mounted repository belongs to the host's user, and git refuses another user's unless told.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && install -d -m 1777 /home/cb /ecosystem
COPY --from=build /out/bin/cb /usr/local/bin/cb
COPY LICENSE packaging/NOTICE.md /usr/share/doc/context-bridge/

# Any user can write to this home, so the image also runs under `--user`.
ENV HOME=/home/cb ECOSYSTEM_ROOT=/ecosystem
WORKDIR /workspace
ENTRYPOINT ["cb"]
# The other toolsets need the host's home: there is no history here, and notes would end with the container.
CMD ["mcp", "--tools", "search,repos"]
