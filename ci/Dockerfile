# Every variant of the image. Build it from the repository's root; docs/containers.md tells how.

# Debian, or a system that derives from it, whose python3 is 3.11 or later.
ARG BASE=debian:bookworm-slim
ARG VARIANT=cpu

FROM ${BASE} AS system
# A new value makes every later step run again, and so take the day's updates.
ARG BUILD_DATE
# The sandbox loads libseccomp, and the C library loads libpython. A pinned version of either
# would leave the archive with its next security fix.
# hadolint ignore=DL3008
RUN export DEBIAN_FRONTEND=noninteractive \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libseccomp2 python3 \
    && apt-get install --yes --no-install-recommends "lib$(py3versions --default)" \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
CMD ["python"]

FROM system AS build
# hadolint ignore=DL3008
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        g++ python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
# Given `name[extra] @ address`, pip before 23.3.2 still looks for the bare name on the index.
RUN python3 -m venv /opt/tailrace \
    && /opt/tailrace/bin/pip install --no-cache-dir --upgrade "pip>=25"
WORKDIR /source
COPY ci/workspace.py ci/
COPY packages packages
ARG VARIANT
ARG PACKAGES=tailrace
# PACKAGES is split into words, but its brackets are no patterns.
# hadolint ignore=SC2086
RUN set -f \
    && case "$VARIANT" in \
        cuda | tpu) more="core-tensors[$VARIANT]" ;; \
        serving) more="tailrace[serving,s3,gcs]" ;; \
    esac \
    && python3 ci/workspace.py $PACKAGES $more > requirements.txt \
    && /opt/tailrace/bin/pip install --no-cache-dir --requirement requirements.txt

FROM system AS for-cpu

FROM system AS for-cuda
# CUDA comes in JAX's wheels. These make NVIDIA's container toolkit add the host's driver.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM system AS for-tpu

FROM system AS for-serving
# The variables, ports and arguments of TF Serving's image.
ENV MODEL_NAME=model MODEL_BASE_PATH=/models
EXPOSE 8500 8501
ENTRYPOINT ["/bin/sh", "-c", "exec tailrace serve --host=0.0.0.0 --port=8500 --rest_api_port=8501 --model_name=\"$MODEL_NAME\" --model_base_path=\"$MODEL_BASE_PATH/$MODEL_NAME\" \"$@\"", "serve"]
CMD []

# hadolint ignore=DL3006
FROM for-${VARIANT}
RUN useradd --create-home --uid 10001 --user-group tailrace
COPY --from=build /opt/tailrace /opt/tailrace
ENV PATH=/opt/tailrace/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
# A label's key cannot be computed here, so ci/images.py adds those of the packages' versions.
LABEL org.opencontainers.image.title=tailrace org.opencontainers.image.licenses=Apache-2.0
USER 10001:10001
WORKDIR /home/tailrace
