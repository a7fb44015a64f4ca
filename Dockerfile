# Two targets, `training` and `serving`. scripts/image-trial builds and runs both.
#   docker build --target serving --tag tgls-serving .
#   docker build --target training --build-arg TORCH=cuda --tag tgls-training .
# BASE may be any Debian image with Python 3.11 to 3.14 and its venv module.
ARG BASE=python:3.11-slim-bookworm


FROM $BASE AS builder
ENV PATH=/opt/uv/bin:$PATH UV_NO_CACHE=1 VIRTUAL_ENV=/opt/venv
WORKDIR /src
RUN python3 -m venv /opt/uv && pip install --no-cache-dir uv==0.13.15 \
    && python3 -m venv --without-pip /opt/venv
COPY requirements.lock pyproject.toml LICENSE dvc.yaml prefect.yaml ./


FROM builder AS serving-packages
# The last three are for a models:/ address at an MLflow server, whose artifacts may be on S3.
RUN uv pip install --constraint requirements.lock --requirement pyproject.toml --extra serve \
    mlflow-skinny sqlalchemy boto3
# Serving needs neither the hub, Google's sign-in, ONNX Runtime's library for C programs, nor any of
# Amazon's services but S3 and those that sign in.
RUN uv pip uninstall huggingface-hub hf-xet google-auth cryptography \
    && packages=$(echo /opt/venv/lib/*/site-packages) \
    && rm -r "$packages"/onnxruntime/capi/libonnxruntime.so* "$packages"/numpy/*/tests \
    && find "$packages/botocore/data" -mindepth 1 -maxdepth 1 -type d \
        ! -name s3 ! -name sts ! -name 'sso*' ! -name signin -exec rm -r {} +
COPY flows flows
COPY tgls tgls
RUN uv pip install --no-deps .


FROM builder AS training-packages
ARG TORCH=cpu
ENV UV_COMPILE_BYTECODE=1
# uv knows where the CPU build is kept. The default build brings its own CUDA libraries,
# but not the cuBLAS that CTranslate2 needs.
RUN case "$TORCH" in \
        cpu) uv pip install --constraint requirements.lock --no-deps --torch-backend cpu torch ;; \
        cuda) uv pip install --constraint requirements.lock torch nvidia-cublas-cu12 ;; \
        *) echo "TORCH is \"$TORCH\". Set it to cpu or cuda." >&2; exit 2 ;; \
    esac
# The last is for compose.yaml, which runs MLflow's server on Postgres from this image.
RUN uv pip install --constraint requirements.lock --requirement pyproject.toml --extra all \
    psycopg2-binary
COPY flows flows
COPY tgls tgls
RUN uv pip install --no-deps .


FROM $BASE AS runtime
# tini passes signals on, and reaps the children of a stage that was killed.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tgls \
    && install --directory --owner tgls --group tgls /workspace /home/tgls/.cache
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 TINI_SUBREAPER=1
WORKDIR /workspace
ENTRYPOINT ["tini", "--", "tgls"]


FROM runtime AS training
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY --from=training-packages /opt/venv /opt/venv
USER 1000
# Prefect's Docker and Kubernetes workers pass their own command as the arguments.
ENTRYPOINT ["tini", "--", "sh", "-c", "[ \"$1\" = prefect ] || set -- tgls \"$@\"; exec \"$@\"", "sh"]
CMD ["run"]


FROM runtime AS serving
COPY --from=serving-packages /opt/venv /opt/venv
USER 1000
EXPOSE 8000
CMD ["serve", "/model", "--host", "0.0.0.0", "--port", "8000"]
