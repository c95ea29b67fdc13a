# Any Debian image with Python 3.11 or later will do.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source

# The libraries come first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN python3 -m venv /opt/elmwatch \
    && python3 -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*project["dependencies"], *project["optional-dependencies"]["fleet"], sep="\n")' > requirements.txt \
    && /opt/elmwatch/bin/pip install --quiet --constraint constraints.txt --requirement requirements.txt \
    && cd /opt/elmwatch/lib/python3*/site-packages \
    && find matplotlib numba scipy sklearn -type d -name tests -prune -exec rm -r {} +

COPY . .
RUN /opt/elmwatch/bin/pip install --quiet --no-deps . \
    && /opt/elmwatch/bin/pip uninstall --quiet --yes pip setuptools


FROM ${BASE_IMAGE}

# libpcap compiles capture filters. Blocking runs nft and ip.
# The copy of setpriv is the only file with privileges: docker/elmwatch says what it is for.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends iproute2 libcap2-bin libpcap0.8 nftables \
    && rm -r /var/lib/apt/lists/* \
    && find /usr -type f -perm /6000 -exec chmod ug-s {} + \
    && install -D /usr/bin/setpriv /usr/local/libexec/setpriv \
    && setcap cap_net_raw,cap_net_admin=p /usr/local/libexec/setpriv \
    && useradd --uid 10001 --home-dir /tmp --no-create-home elmwatch \
    && install -d -o elmwatch -g elmwatch -m 700 /data

COPY --from=build /opt/elmwatch /opt/elmwatch
COPY docker/elmwatch /usr/local/bin/
COPY docker/healthcheck.py docker/kernels.sh docker/warm_up.py /usr/local/libexec/
RUN . /usr/local/libexec/kernels.sh \
    && NUMBA_CACHE_DIR=/opt/kernels /opt/elmwatch/bin/python /usr/local/libexec/warm_up.py \
    && date +%s > /opt/kernels/build \
    && chmod -R a+rX /opt/kernels

ENV ELMWATCH_HOST=0.0.0.0 ELMWATCH_PORT=8000 ELMWATCH_DATA_DIR=/data HOME=/tmp
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m \
    CMD ["/opt/elmwatch/bin/python", "/usr/local/libexec/healthcheck.py"]
ENTRYPOINT ["elmwatch"]
CMD ["serve"]
