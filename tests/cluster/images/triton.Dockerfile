# Stands in for NVIDIA's image where no registry can be reached: the real server from pytriton, at NVIDIA's path, and a
# Python backend in place of the ONNX one. The build context is tests/outside.
FROM docker.io/library/python:3.11-slim-bookworm
RUN pip install --no-cache-dir --no-compile --no-deps nvidia-pytriton==0.7.0 onnxruntime==1.32.0 'numpy<2' packaging \
    && packages=$(python -c 'import site; print(site.getsitepackages()[0])') \
    && ln -s "$packages/pytriton/tritonserver" "$packages/nvidia_pytriton.libs" /opt/ \
    && cp /opt/tritonserver/python_backend_stubs/3.11/triton_python_backend_stub /opt/tritonserver/backends/python/
COPY triton_backend.py /opt/tritonserver/backends/onnxruntime/model.py
ENV PATH=/opt/tritonserver/bin:$PATH LD_LIBRARY_PATH=/opt/nvidia_pytriton.libs:/usr/local/lib
