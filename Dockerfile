# docker build -t waybill . && docker run --rm -e CH -e MSSQL waybill copy CH orders MSSQL
# No container engine has built this file yet. See docs/guides/install.md.
FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /src/dist/*.deb /tmp/waybill.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/waybill.deb \
    && rm -rf /tmp/waybill.deb /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["waybill"]
CMD ["--help"]
