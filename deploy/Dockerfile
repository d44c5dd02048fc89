# From the repository's root: docker build -f deploy/Dockerfile -t pawl .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p pawl && mkdir -p /empty/data /empty/cache

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/pawl /usr/local/bin/pawl
# A new volume takes the owner of the folder that it covers.
COPY --from=build --chown=65532:65532 /empty/ /var/lib/pawl/
USER 65532:65532
ENV PAWL_DATA_DIR=/var/lib/pawl/data \
    PAWL_EMBEDDING_CACHE_DIR=/var/lib/pawl/cache \
    PAWL_WEB_LISTEN=0.0.0.0:7295 \
    PAWL_LOG_JSON=true
EXPOSE 7295
ENTRYPOINT ["pawl"]
CMD ["serve"]
