"""Every routine and attack that the simulator knows, and what a sensor must see to tell them apart."""

from collections.abc import Callable

from wardwatch.traffic.simulator import clinical, floods, infrastructure, intrusions, personal, scans
from wardwatch.traffic.simulator.script import Hosts
from wardwatch.traffic.simulator.ward import Attack, Ward

Routine = Callable[[Ward], None]
Assault = Callable[[Ward, Hosts, Hosts, float], Attack]

ROUTINES: list[Routine] = [
    clinical.waveforms,
    clinical.brief_mqtt,
    clinical.shared_address,
    clinical.hl7_feeds,
    clinical.imaging,
    clinical.one_way_telemetry,
    clinical.video,
    clinical.vendor_cloud,
    infrastructure.poller,
    infrastructure.backups,
    infrastructure.administration,
    infrastructure.address_reuse,
    infrastructure.failover,
    infrastructure.routing,
    infrastructure.arp_habits,
    infrastructure.discovery,
    infrastructure.faults,
    infrastructure.busy_servers,
    infrastructure.local_processes,
    personal.desktop,
    personal.calls,
    personal.gadget,
]

ATTACKS: dict[str, Assault] = {
    attack.__name__: attack
    for attack in (
        scans.port_scan,
        scans.slow_scan,
        scans.host_sweep,
        scans.os_scan,
        floods.syn_flood,
        floods.tcp_flood,
        floods.udp_flood,
        floods.icmp_flood,
        floods.distributed_flood,
        floods.reflection,
        floods.smurf,
        intrusions.arp_spoofing,
        intrusions.mqtt_connect_flood,
        intrusions.mqtt_publish_flood,
        intrusions.mqtt_malformed,
        intrusions.slowite,
        intrusions.password_guessing,
        intrusions.exfiltration,
    )
}

# With the answers unseen, these routines are a scan or a flood in every respect.
NEED_ANSWERS = {infrastructure.poller, infrastructure.busy_servers, clinical.shared_address, infrastructure.routing}
# In a log, this one is a flood of MQTT connections.
NEED_PACKETS = {clinical.shared_address}

AGAINST_BROKERS = {
    intrusions.mqtt_connect_flood,
    intrusions.mqtt_publish_flood,
    intrusions.mqtt_malformed,
    intrusions.slowite,
}
