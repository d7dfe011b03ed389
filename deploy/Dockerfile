# Untested: this file has never been built. From the root of the checkout:
#
#   docker build -f deploy/Dockerfile -t switchboard .
#   docker run -d --name switchboard -p 127.0.0.1:8080:8080 -v switchboard:/data switchboard
#   docker exec switchboard switchboard endpoint vend my-agent

FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --profile dist --root /out

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates tzdata && rm -rf /var/lib/apt/lists/* \
    && useradd --system --home-dir /data switchboard && install -d -m 700 -o switchboard /data
COPY --from=build /out/bin/switchboard /usr/local/bin/
USER switchboard
ENV SWITCHBOARD_ADDR=0.0.0.0:8080 SWITCHBOARD_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["switchboard"]
CMD ["serve"]
