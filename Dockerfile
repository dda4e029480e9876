ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
# Set to "[dask]" for training on a Dask cluster.
ARG EXTRAS=""
RUN python3 -m venv /opt/volterrafaces
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY alembic alembic
COPY app app
RUN /opt/volterrafaces/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"
# Set to 1 to build without the networks.
ARG HF_HUB_OFFLINE=""
# The service looks here after the models folder, which a volume on /data would hide.
RUN VOLTERRA_MODELS_DIR=/opt/volterrafaces/share/volterrafaces/models \
    /opt/volterrafaces/bin/volterrafaces models pull || echo "Going on without the networks."

FROM ${BASE}
RUN useradd --uid 10001 --home-dir /data --no-create-home volterra \
    && install --directory --owner volterra --group volterra --mode 700 /data
COPY --from=build /opt/volterrafaces /opt/volterrafaces
ENV PATH=/opt/volterrafaces/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONUNBUFFERED=1 \
    VOLTERRA_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/compiled
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["volterrafaces"]
CMD ["serve", "--host", "0.0.0.0"]
