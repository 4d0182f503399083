"""Lines of a Zeek conn.log."""

FIELDS = (
    "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto service duration orig_bytes resp_bytes conn_state "
    "history orig_pkts orig_ip_bytes resp_pkts resp_ip_bytes"
)
HEADER = "#separator \\x09\n#unset_field\t-\n#path\tconn\n#fields\t" + FIELDS.replace(" ", "\t") + "\n"


def probes(ports):
    """A port scan at 50 ports a second."""
    line = "{:.6f} C{} 10.0.0.9 40000 10.0.0.20 {} tcp - 0.0001 0 0 REJ Sr 1 44 1 40\n".replace(" ", "\t")
    return "".join(line.format(1_700_000_000 + port / 50, port, port) for port in ports)
