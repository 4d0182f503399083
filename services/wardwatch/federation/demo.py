"""A small finished federation for `up --demo`. Its sites are synthetic; its rounds and ledger entries are real."""

from wardwatch.aggregator.gate import LEDGER
from wardwatch.aggregator.tables import RUNNING
from wardwatch.federation.sandbox import Sandbox
from wardwatch.federation.site import key_file
from wardwatch.federation.synthetic import PUBLIC, SyntheticSite
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.signing import own_key
from wardwatch_models.federation.terms import Terms

NAME = "demo"
_SITES = "abcde"


def play(runtime: Runtime) -> None:
    """Takes up where an earlier call left off, so it does nothing once the federation has ended."""
    sandbox, owner = Sandbox(runtime.database, runtime.peer("ledger", LEDGER)), runtime.settings.site
    participants = {f"demo-{name}": SyntheticSite(at, poisoned=name == "e") for at, name in enumerate(_SITES)}
    sites = sandbox.found(NAME, owner, Terms.of(method="elm", sites=len(_SITES), rounds=6), participants, PUBLIC)
    for site in sites:
        site.key = own_key(key_file(site.name, runtime.settings.home))
        site.join()
    while sandbox.status(NAME, owner).federation.state in RUNNING and not runtime.stopping.is_set():
        sandbox.play_round(sites)
