"""The likelihood stage as a service."""

from wardwatch.likelihood.cases import Case, fold
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.findings import to_findings
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import INTERNAL_MESSAGE_LIMIT, Runtime, Service
from wardwatch.runtime.tensors import to_array, to_arrays, to_tensor
from wardwatch.v1 import likelihood_pb2 as pb

API = pb.DESCRIPTOR.services_by_name["LikelihoodService"]
_ENDLESS = 1 << 30  # rows to come, for which the compiled trees are worth loading at once


class Likelihoods:
    def __init__(self, runtime: Runtime) -> None:
        self._shelf = runtime.shelf

    @allow(Role.SERVICE)
    def Weigh(self, request: pb.WeighRequest, call: Call) -> pb.WeighResponse:
        bundle = self._shelf.get(call.site(request.site), request.model)
        bundle.likelihood.expect(_ENDLESS)
        probabilities = bundle.likelihood(to_array(request.rows, "rows"), to_arrays(request.outputs, "outputs"))
        return pb.WeighResponse(probabilities=to_tensor(probabilities))

    @allow(Role.SERVICE)
    def Group(self, request: pb.GroupRequest, call: Call) -> pb.GroupResponse:
        cases = {case.key: Case.from_bytes(case.content) for case in request.cases}
        changed = fold(cases, to_findings(request.findings), request.model)
        return pb.GroupResponse(cases=[pb.Case(key=c.key, flagged=c.flagged, content=c.to_bytes()) for c in changed])


def build(runtime: Runtime) -> Service:
    return Service([Api(API, Likelihoods(runtime))], message_limit=INTERNAL_MESSAGE_LIMIT)
