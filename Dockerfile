# Two targets, `training` and `serving`, for the CPU or, with TORCH=cuda, for NVIDIA GPUs.
#   docker build --target serving --tag tgls-serving .
#   docker build --target training --build-arg TORCH=cuda --tag tgls-training .
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/venv/bin:$PATH


FROM base AS torch
ARG TORCH=cpu
ENV UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 VIRTUAL_ENV=/opt/venv
WORKDIR /src
RUN pip install --no-cache-dir uv==0.13.15 && uv venv /opt/venv
COPY requirements.lock ./
# uv knows where the CPU build is kept. The default build brings its own CUDA libraries.
RUN case "$TORCH" in \
        cpu) uv pip install --constraint requirements.lock --no-deps --torch-backend cpu torch ;; \
        cuda) uv pip install --constraint requirements.lock torch ;; \
        *) echo "TORCH is \"$TORCH\". Set it to cpu or cuda." >&2; exit 2 ;; \
    esac
COPY pyproject.toml LICENSE dvc.yaml prefect.yaml ./


FROM torch AS serving-packages
# The last four are for a models:/ address at an MLflow server, whose artifacts may be on S3.
RUN uv pip install --constraint requirements.lock --requirement pyproject.toml --extra serve \
    mlflow-skinny sqlalchemy platformdirs boto3
COPY flows flows
COPY tgls tgls
RUN uv pip install --no-deps .


FROM torch AS training-packages
# The last is for compose.yaml, which runs MLflow's server on Postgres from this image.
RUN uv pip install --constraint requirements.lock --requirement pyproject.toml --extra all \
    psycopg2-binary
COPY flows flows
COPY tgls tgls
RUN uv pip install --no-deps .


FROM base AS runtime
# tini passes signals on, and reaps the children of a stage that was killed.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 tgls \
    && install --directory --owner tgls --group tgls /workspace /home/tgls/.cache
ENV PYTHONUNBUFFERED=1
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
