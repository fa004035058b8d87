FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
# Building the package also compiles the web app, and fetches Node.js for that.
RUN python -m venv /opt/hubbub && /opt/hubbub/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --home-dir /data hubbub && install -d -o hubbub -g hubbub -m 700 /data /backups
COPY --from=build /opt/hubbub /opt/hubbub
# With no database URLs, the first start downloads MongoDB and Redis into the volume.
ENV PATH=/opt/hubbub/bin:$PATH HUBBUB_HOST=0.0.0.0 HUBBUB_DATA_DIR=/data XDG_CACHE_HOME=/data/cache
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import http.client, os, sys; node = http.client.HTTPConnection('127.0.0.1', int(os.getenv('HUBBUB_PORT') or os.getenv('PORT') or 8080), timeout=5); node.request('GET', '/readyz'); sys.exit(node.getresponse().status != 200)"]
ENTRYPOINT ["hubbub"]
CMD ["serve"]
