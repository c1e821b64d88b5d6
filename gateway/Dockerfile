# Build from the repository's root: docker build -f gateway/Dockerfile .
# BASE is any Debian-like image with Python 3.11 or later and its venv module.
ARG BASE=python:3.12-slim-bookworm

FROM ${BASE} AS install
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY scripts/build_hook.py scripts/fetch_uplot.py scripts/
COPY protocol protocol
COPY gateway/pagelink_gateway gateway/pagelink_gateway
COPY tools tools
COPY firmware firmware
# cffi has no wheel for 32-bit Arm on PyPI.
RUN [ "$(getconf LONG_BIT)" = 64 ] || (apt-get update -qq \
    && apt-get install -qq --no-install-recommends gcc libc6-dev libffi-dev python3-dev)
# A mirror of the npm registry, from which the build fetches uPlot.
ARG NPM_CONFIG_REGISTRY
RUN python3 -m venv /opt/pagelink \
    && /opt/pagelink/bin/pip install --no-cache-dir --disable-pip-version-check --prefer-binary \
        --quiet .

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --groups dialout --create-home pagelink \
    && install -d -o pagelink -g pagelink -m 0700 /data
COPY --from=install /opt/pagelink /opt/pagelink
# On a Raspberry Pi psycopg brings no libpq of its own.
RUN /opt/pagelink/bin/python -c 'import psycopg' 2>/dev/null \
    || (export PATH="$PATH:/usr/sbin:/sbin" && apt-get update -qq \
        && apt-get install -qq --no-install-recommends libpq5 && rm -rf /var/lib/apt/lists/*)
ENV PATH=/opt/pagelink/bin:/usr/local/bin:/usr/bin:/bin \
    PAGELINK_DATA_DIR=/data \
    PAGELINK_HTTP_LISTEN=0.0.0.0:8080
ENTRYPOINT ["pagelink"]

# The demo profile's simulated node. It builds its own firmware, so it alone has compilers.
FROM runtime AS simulator
RUN export PATH="$PATH:/usr/sbin:/sbin" && apt-get update -qq \
    && apt-get install -qq --no-install-recommends avr-libc binutils-avr cmake gcc gcc-avr git \
        libc6-dev libelf-dev libsimavr-dev ninja-build
USER 10001
RUN pagelink build --board uno

FROM runtime AS gateway
USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s \
    CMD ["python3", "-m", "pagelink_gateway.probe"]
CMD ["gateway"]
