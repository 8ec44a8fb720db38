# The bursar command. docs/operations/deploying.md shows how to run it.
ARG BASE=debian:13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/setup.sh scripts/
RUN bash -c 'source scripts/setup.sh && install_compile_packages dpkg-dev file'
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
    && cmake --build build --parallel "$(nproc)" \
    && cpack --config build/CPackConfig.cmake -B /package

FROM ${BASE}
COPY --from=build /package/bursar_*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates tini \
        /tmp/bursar_*.deb \
    && rm -rf /tmp/bursar_*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home bursar
# A number, so that Kubernetes can tell that it isn't root.
USER 10001
WORKDIR /home/bursar
# As process 1, a command that sets no handler would ignore SIGTERM.
ENTRYPOINT ["tini", "-s", "--", "bursar"]
CMD ["--help"]
