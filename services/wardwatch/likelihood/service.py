"""The likelihood stage as a service."""

import numpy as np

from wardwatch.likelihood.allowances import Allowlists
from wardwatch.likelihood.cases import Case, Change, fold
from wardwatch.likelihood.suspects import suspects_of
from wardwatch.runtime.access import Call, allow
from wardwatch.runtime.findings import to_findings
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.identity import Role
from wardwatch.runtime.service import INTERNAL_MESSAGE_LIMIT, Runtime, Service
from wardwatch.runtime.tensors import to_array, to_arrays, to_tensor
from wardwatch.v1 import likelihood_pb2 as pb

API = pb.DESCRIPTOR.services_by_name["LikelihoodService"]
_ENDLESS = 1 << 30  # rows to come, for which the compiled trees are worth loading at once


def _screening(change: Change) -> pb.Screening:
    case = change.case
    if case.allowance:
        name = f"{case.key.rpartition('/')[0]}/{case.opened}"
        return pb.Screening(suppression=pb.Suppression(allowance=case.allowance, case=name, packets=case.packets))
    suspects = (pb.Suspect(scope=s.scope.message(), proven=s.proven, inside=s.inside) for s in suspects_of(case))
    return pb.Screening(suspects=suspects, rows=np.unique(change.owners).tolist())


class Likelihoods:
    def __init__(self, runtime: Runtime) -> None:
        self._shelf, self._allowlists = runtime.shelf, Allowlists(runtime.database)

    @allow(Role.SERVICE)
    def Weigh(self, request: pb.WeighRequest, call: Call) -> pb.WeighResponse:
        bundle = self._shelf.get(call.site(request.site), request.model)
        bundle.likelihood.expect(_ENDLESS)
        probabilities = bundle.likelihood(to_array(request.rows, "rows"), to_arrays(request.outputs, "outputs"))
        return pb.WeighResponse(probabilities=to_tensor(probabilities))

    @allow(Role.SERVICE)
    def Group(self, request: pb.GroupRequest, call: Call) -> pb.GroupResponse:
        cases = {case.key: Case.from_bytes(case.content) for case in request.cases}
        allowlist = self._allowlists.of(call.site(request.site))
        changed = fold(cases, to_findings(request.findings), request.model, allowlist)
        return pb.GroupResponse(
            cases=[pb.Case(key=case.key, flagged=case.flagged, content=case.to_bytes()) for case, _ in changed],
            screenings=map(_screening, changed),
        )


def build(runtime: Runtime) -> Service:
    return Service([Api(API, Likelihoods(runtime))], message_limit=INTERNAL_MESSAGE_LIMIT)
