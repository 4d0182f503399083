# Three images, which `make images` builds:
#   wardwatch  every service, the sensor and the chaincode server (the default target)
#   train      the same with PyTorch, for `train`, `adapt` and federated sites
#   load       the same with Locust and its users
FROM docker.io/library/python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

# The libraries' layers depend on these lists alone, and so outlast other changes to pyproject.toml.
FROM base AS lists
COPY pyproject.toml requirements-dev.txt docker/requirements.py /project/
RUN python /project/requirements.py /project /lists

FROM base AS libraries
COPY --from=lists /lists /lists
# Fabric's messages cap protobuf below what Triton's client needs, but run on it: hence --no-deps.
RUN pip install --constraint /lists/pins --requirement /lists/required \
        --requirement /lists/postgres --requirement /lists/triton \
    && pip install --constraint /lists/pins --no-deps --requirement /lists/fabric \
    && useradd --uid 10001 --home-dir /tmp --no-create-home --shell /usr/sbin/nologin wardwatch
# Numba would otherwise compile for the builder's processor, and every other one would have to compile again.
ARG CPU=generic
ENV NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES="" NUMBA_CACHE_DIR=/tmp/kernels \
    PYTHONPATH=/opt/wardwatch PATH=/opt/wardwatch/bin:$PATH WARDWATCH_HOME=/tmp/wardwatch
WORKDIR /tmp
ENTRYPOINT ["with-kernels", "wardwatch"]

# Most of the compiling is for traffic/, so it is repeated only when that or what it imports changes.
FROM libraries AS application
RUN pip install --target /build hatchling
COPY docker/kernels.py /build/
COPY models/wardwatch_models /opt/wardwatch/wardwatch_models
COPY services/wardwatch/*.py services/wardwatch/default.bundle /opt/wardwatch/wardwatch/
COPY services/wardwatch/traffic /opt/wardwatch/wardwatch/traffic
RUN NUMBA_CACHE_DIR=/opt/wardwatch/kernels python /build/kernels.py traffic
COPY . /project
RUN PYTHONPATH=/build pip install --no-build-isolation --no-deps --upgrade --target /opt/wardwatch /project \
    && install /project/docker/with-kernels /opt/wardwatch/bin/ \
    && NUMBA_CACHE_DIR=/opt/wardwatch/kernels python /build/kernels.py services \
    && chmod -R a+rX /opt/wardwatch

FROM libraries AS train
# PyPI's PyTorch brings several GB of CUDA. Either of these can offer pip a CPU build.
ARG PIP_EXTRA_INDEX_URL PIP_FIND_LINKS
RUN pip install --constraint /lists/pins --requirement /lists/train
COPY --from=application /opt/wardwatch /opt/wardwatch
USER 10001:10001

FROM libraries AS load
RUN pip install --constraint /lists/pins locust
COPY --from=application /opt/wardwatch /opt/wardwatch
COPY loadtest /opt/wardwatch/loadtest
RUN locust --locustfile /opt/wardwatch/loadtest/locustfile.py --list && rm -rf /tmp/*
USER 10001:10001
ENTRYPOINT ["with-kernels", "locust", "--locustfile", "/opt/wardwatch/loadtest/locustfile.py"]

FROM libraries AS wardwatch
COPY --from=application /opt/wardwatch /opt/wardwatch
USER 10001:10001
