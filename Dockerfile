FROM python:3.11-slim-bookworm AS build

# Optional parts: postgres.
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/zapiski \
    && /opt/zapiski/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm

# The owner of the folders that you mount.
ARG CONTAINER_UID=1000

# Tesseract reads scans. Tini passes signals on, and reaps what book readers and MCP servers leave.
# Their versions are not pinned, because Debian withdraws a version when it fixes it.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-rus tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid "$CONTAINER_UID" --non-unique --create-home zapiski \
    && install -d -o zapiski -g zapiski -m 700 /data /data/home /data/backups
COPY --from=build /opt/zapiski /opt/zapiski
COPY docker/health.py /opt/zapiski/health.py

# The search and speech models are downloaded on first use, and kept in the volume with everything else.
ENV PATH=/opt/zapiski/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ZAPISKI_HOME=/data/home \
    ZAPISKI_BACKUP_FOLDER=/data/backups \
    XDG_CACHE_HOME=/data/cache
USER $CONTAINER_UID
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=15s --start-period=2m CMD ["python", "/opt/zapiski/health.py"]
ENTRYPOINT ["tini", "--", "zapiski"]
CMD ["serve"]
