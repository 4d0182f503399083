"""What the NetworkPolicies would let through, by Kubernetes' rules for them."""

from tests.chart.rendering import EVERYTHING, pods, render
from wardwatch.runtime.settings import PORTS, PROBE_OFFSET


def selects(selector, pod):
    return pod is not None and selector["matchLabels"].items() <= pod["metadata"]["labels"].items()


def open_ports(kinds, pod, direction, other):
    """`other` is a pod of the release, or None for anything else."""
    policies = [policy["spec"] for policy in kinds["NetworkPolicy"].values()]
    policies = [
        spec for spec in policies if selects(spec["podSelector"], pod) and direction.title() in spec["policyTypes"]
    ]
    assert policies, "nothing isolates this pod"

    def admits(rule):
        peers = rule.get({"ingress": "from", "egress": "to"}[direction])
        return not peers or any("podSelector" not in peer or selects(peer["podSelector"], other) for peer in peers)

    rules = (rule for spec in policies for rule in spec.get(direction, ()))
    return {port["port"] for rule in filter(admits, rules) for port in rule["ports"]}


def test_inside_the_release_only_the_known_calls_are_possible():
    kinds = render({"networkPolicy": {"gateway": [{"podSelector": {"matchLabels": {"app": "proxy"}}}]}})
    found, reached = pods(kinds), {}
    for name, pod in found.items():
        reached[name] = {
            port
            for other in found.values()
            for port in open_ports(kinds, pod, "egress", other) & open_ports(kinds, other, "ingress", pod)
        }
    assert reached == {
        "ingest": {5432, 7444, 7445, 7446},
        "console": {5432, 7443, 7445, 7446, 7447, 7448},
        "aggregator": {5432, 7447},
        "test": {7443, 7447, 7448},
        "postgres": set(),
    } | {name: {5432} for name in ("detector", "knowledge", "likelihood", "ledger")}


def test_strangers_reach_only_the_gateway_the_pages_and_the_metrics_and_only_dns_leads_out():
    kinds = render()
    inward = set().union(*(open_ports(kinds, pod, "ingress", None) for pod in pods(kinds).values()))
    assert inward == {7443, 7447, 7448, 8080} | {port + PROBE_OFFSET for port in PORTS.values()}
    assert set().union(*(open_ports(kinds, pod, "egress", None) for pod in pods(kinds).values())) == {53}


def test_each_outside_system_opens_one_port_for_the_service_that_uses_it():
    kinds = render(EVERYTHING)
    outward = {name: open_ports(kinds, pods(kinds)[name], "egress", None) for name in PORTS}
    own = {"ingest": {443, 6514, 9000}, "detector": {4318}, "ledger": {7051}, "console": {443}}
    assert outward == {name: {53, 4317, 6432} | own.get(name, set()) for name in PORTS}
