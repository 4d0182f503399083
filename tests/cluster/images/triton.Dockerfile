# Stands in for NVIDIA's image where no registry can be reached: the real server from pytriton, at NVIDIA's paths and
# with its user, and a Python backend in place of the ONNX one. The build context is tests/outside.
FROM docker.io/library/python:3.11-slim-bookworm
RUN pip install --no-cache-dir --no-compile --no-deps --target /opt/packages \
        nvidia-pytriton==0.7.0 onnxruntime==1.32.0 'numpy<2' packaging \
    && ln -s /opt/packages/pytriton/tritonserver /opt/tritonserver \
    && cd /opt/tritonserver \
    && cp python_backend_stubs/3.11/triton_python_backend_stub backends/python/ \
    && useradd --uid 1000 triton-server
COPY triton_backend.py /opt/packages/pytriton/tritonserver/backends/onnxruntime/model.py
ENV PATH=/opt/tritonserver/bin:$PATH PYTHONPATH=/opt/packages \
    LD_LIBRARY_PATH=/opt/packages/nvidia_pytriton.libs:/usr/local/lib
