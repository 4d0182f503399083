"""A small OTLP receiver: gRPC, as Wardwatch exports, and JSON over HTTP, as Triton does."""

import json
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import grpc
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as pb
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc


class Span(NamedTuple):
    service: str
    name: str
    trace: str
    id: str
    parent: str


def _ids_as_base64(fields):
    """OTLP's JSON writes ids in hex, where protobuf's has base64."""
    return fields | {
        name: b64encode(bytes.fromhex(text)).decode() for name, text in fields.items() if name.endswith("Id")
    }


class Receiver:
    def __init__(self, host="127.0.0.1", grpc_port=0, http_port=0):
        self.spans = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])), object_hook=_ids_as_base64)
                receiver.Export(ParseDict(body, pb.ExportTraceServiceRequest(), ignore_unknown_fields=True), None)
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer((host, http_port), Handler)
        self._grpc = grpc.server(ThreadPoolExecutor(2))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, self._grpc)
        self.grpc_url = f"http://127.0.0.1:{self._grpc.add_insecure_port(f'{host}:{grpc_port}')}"
        self.http_url = f"http://127.0.0.1:{self._http.server_port}/v1/traces"

    def Export(self, request, _):
        for resource in request.resource_spans:
            [service] = (a.value.string_value for a in resource.resource.attributes if a.key == "service.name")
            self.spans += [
                Span(service, span.name, span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex())
                for scope in resource.scope_spans
                for span in scope.spans
            ]
        return pb.ExportTraceServiceResponse()

    def __enter__(self):
        self._grpc.start()
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._grpc.stop(None)
        self._http.shutdown()
        self._http.server_close()
