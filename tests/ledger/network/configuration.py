"""The settings of a test network. JSON is YAML, so Fabric reads them as they are written here."""

ORDERER_ORGANISATION = "Orderers"
ORGANISATIONS = ("Org1", "Org2")
CHANNEL = CHAINCODE = "wardwatch"
LOOPBACK = "127.0.0.1"
BATCH_TIMEOUT = "200ms"

# The least that a peer needs in order to use a `ccaas` package. Fabric's releases carry a fuller builder.
BUILDER = {
    "detect": 'grep -q \'"ccaas"\' "$2/metadata.json"',
    "build": 'cp "$1/connection.json" "$3"',
    "release": 'mkdir -p "$2/chaincode/server" && cp "$1/connection.json" "$2/chaincode/server"',
}


def crypto():
    def organisation(name):
        node = {"Hostname": "node", "SANS": [LOOPBACK]}
        return {"Name": name, "Domain": name.lower(), "EnableNodeOUs": True, "Specs": [node], "Users": {"Count": 1}}

    return {"OrdererOrgs": [organisation(ORDERER_ORGANISATION)], "PeerOrgs": list(map(organisation, ORGANISATIONS))}


def _policies(kind, **rules):
    return {name: {"Type": kind, "Rule": rule} for name, rule in rules.items()}


def _majority(**more):
    return _policies("ImplicitMeta", Readers="ANY Readers", Writers="ANY Writers", Admins="MAJORITY Admins", **more)


def _member(node, **more):
    roles = {"Readers": "member", "Writers": "member", "Admins": "admin", "Endorsement": "peer"}
    rules = {policy: f"OR('{node.organisation}.{role}')" for policy, role in roles.items()}
    identity = {"Name": node.organisation, "ID": node.organisation, "MSPDir": node.crypto / "msp"}
    return identity | {"Policies": _policies("Signature", **rules), **more}


def channel(orderer, peers):
    certificate = orderer.tls / "server.crt"
    consenter = {"Host": LOOPBACK, "Port": orderer.port, "ClientTLSCert": certificate, "ServerTLSCert": certificate}
    ordering = {
        "OrdererType": "etcdraft",
        "EtcdRaft": {"Consenters": [consenter]},
        "BatchTimeout": BATCH_TIMEOUT,
        "BatchSize": {"MaxMessageCount": 100, "AbsoluteMaxBytes": 16 << 20, "PreferredMaxBytes": 2 << 20},
        "Organizations": [_member(orderer, OrdererEndpoints=[orderer.address])],
        "Policies": _majority(BlockValidation="ANY Writers"),
        "Capabilities": {"V2_0": True},
    }
    application = {
        "Organizations": [_member(peer, AnchorPeers=[{"Host": LOOPBACK, "Port": peer.port}]) for peer in peers],
        "Policies": _majority(Endorsement="MAJORITY Endorsement", LifecycleEndorsement="MAJORITY Endorsement"),
        "Capabilities": {"V2_5": True},
    }
    profile = {"Orderer": ordering, "Application": application, "Policies": _majority(), "Capabilities": {"V2_0": True}}
    return {"Profiles": {CHANNEL: profile}}


def orderer(node):
    authorities = [node.tls / "ca.crt"]
    tls = {"Enabled": True, "PrivateKey": node.tls / "server.key", "Certificate": node.tls / "server.crt"}
    return {
        "General": {
            "ListenAddress": LOOPBACK,
            "ListenPort": node.port,
            "TLS": tls | {"RootCAs": authorities},
            "BootstrapMethod": "none",
            "LocalMSPDir": node.identity / "msp",
            "LocalMSPID": node.organisation,
            "BCCSP": {"Default": "SW", "SW": {"Hash": "SHA2", "Security": 256}},
        },
        "FileLedger": {"Location": node.folder / "ledger"},
        "Consensus": {"WALDir": node.folder / "wal", "SnapDir": node.folder / "snapshots"},
        "ChannelParticipation": {"Enabled": True, "MaxRequestBodySize": 1 << 20},
        "Admin": {
            "ListenAddress": node.second_address,
            "TLS": tls | {"ClientAuthRequired": True, "ClientRootCAs": authorities},
        },
        "Operations": {"ListenAddress": f"{LOOPBACK}:0"},
        "Metrics": {"Provider": "disabled"},
    }


def peer(node, builder):
    """Clients need a TLS certificate too, which is the stricter of the two ways in which peers are run."""
    key, certificate, authority = ({"file": node.tls / name} for name in ("server.key", "server.crt", "ca.crt"))
    tls = {"cert": certificate, "key": key, "clientCert": certificate, "clientKey": key, "rootcert": authority}
    gossip = {"externalEndpoint": node.address, "orgLeader": True, "useLeaderElection": False}
    return {
        "peer": {
            "id": node.organisation,
            "networkId": "test",
            "address": node.address,
            "listenAddress": node.address,
            "chaincodeAddress": node.second_address,
            "chaincodeListenAddress": node.second_address,
            "fileSystemPath": node.folder / "data",
            "mspConfigPath": node.identity / "msp",
            "localMspId": node.organisation,
            "localMspType": "bccsp",
            "BCCSP": {"Default": "SW", "SW": {"Hash": "SHA2", "Security": 256}},
            "tls": tls | {"enabled": True, "clientAuthRequired": True, "clientRootCAs": {"files": [authority["file"]]}},
            "gossip": gossip | {"reconnectInterval": "1s", "aliveTimeInterval": "1s", "state": {"enabled": False}},
            "authentication": {"timewindow": "15m"},
            "gateway": {"enabled": True},
            "discovery": {"enabled": True, "authCacheEnabled": True, "authCacheMaxSize": 1000},
            "handlers": {
                "authFilters": [{"name": "DefaultAuth"}, {"name": "ExpirationCheck"}],
                "endorsers": {"escc": {"name": "DefaultEndorsement"}},
                "validators": {"vscc": {"name": "DefaultValidation"}},
            },
        },
        "chaincode": {
            "externalBuilders": [{"name": "ccaas", "path": builder}],
            "system": dict.fromkeys(("_lifecycle", "cscc", "lscc", "qscc"), "enable"),
            "installTimeout": "60s",
            "startuptimeout": "60s",
            "executetimeout": "30s",
        },
        "ledger": {"state": {"stateDatabase": "goleveldb"}, "snapshots": {"rootDir": node.folder / "snapshots"}},
        "operations": {"listenAddress": f"{LOOPBACK}:0"},
        "metrics": {"provider": "disabled"},
    }
