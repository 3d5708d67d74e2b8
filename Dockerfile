FROM python:3.12-slim

RUN useradd --create-home --uid 1000 deskhand \
    && install -d -o deskhand -g deskhand -m 700 /data /app

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src && rm -rf /src

USER 1000
WORKDIR /app
ENV DESKHAND_DATA=/data \
    DESKHAND_HOST=0.0.0.0 \
    DESKHAND_MODELS_DIR=/home/deskhand/models \
    PORT=8080
# The converted models stay; the downloads that they came from are not needed again.
RUN deskhand fetch-models

VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import os, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"PORT\"]}/healthz', timeout=5)"]
ENTRYPOINT ["deskhand"]
CMD ["serve"]
