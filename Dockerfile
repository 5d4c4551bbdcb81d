FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/tenfold
ENV PATH=/opt/tenfold/bin:$PATH
WORKDIR /source

# The dependencies come first, so that a change to the code reuses their layer.
COPY pyproject.toml constraints.txt LICENSE ./
COPY service/tenfold/__init__.py service/tenfold/
ARG EXTRAS=postgres,dask
RUN touch README.md && pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"
COPY service service
RUN pip install --no-cache-dir --no-deps --force-reinstall .

# Kernels built for the builder's own processor would be compiled again on any other.
ENV NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/tenfold/kernels
RUN python -c "from tenfold import fitting, metrics; fitting.warm(); metrics.warm()" \
    && chmod -R a+rX /opt/tenfold/kernels


FROM python:3.11-slim-bookworm

# LightGBM needs libgomp. The base image ships its standard library without bytecode.
# The fonts draw non-Latin labels in PNGs. The renderer takes any font that has a letter, so only plain ones stay.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 fonts-noto-core fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* && find /usr/share/fonts/truetype/noto -type f ! -name 'NotoSans*-Regular.ttf' -delete \
    && python -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2)" \
    && useradd --uid 10001 --home-dir /data --no-create-home tenfold \
    && install -d -o tenfold -g tenfold -m 700 /data
COPY --from=build /opt/tenfold /opt/tenfold
ENV PATH=/opt/tenfold/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/data/kernels \
    TENFOLD_DATA_DIR=/data \
    TENFOLD_HOST=0.0.0.0 \
    TENFOLD_PORT=8000

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:${TENFOLD_PORT}/readyz')"

# Numba reads a cache only where it could also write, and the root may be read-only.
ENTRYPOINT ["sh", "-c", "cp -r /opt/tenfold/kernels /data/ && exec \"$@\"", "--"]
CMD ["tenfold", "serve"]
