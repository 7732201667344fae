FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --profile production --path proxy --root /out && strip /out/bin/crawlsight
RUN deploy/notices.sh >/out/NOTICES

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /var/lib/crawlsight
COPY --from=build /out/bin/crawlsight /usr/local/bin/crawlsight
COPY --from=build /source/LICENSE /out/NOTICES /usr/share/doc/crawlsight/
USER 65532:65532
# The default data_dir is "data" in the working directory.
WORKDIR /var/lib/crawlsight
VOLUME /var/lib/crawlsight
EXPOSE 8080 9464
ENTRYPOINT ["crawlsight"]
CMD ["demo"]
