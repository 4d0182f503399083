"""What the label column's values mean."""

import re
from collections.abc import Sequence

from wardwatch_models.errors import InputError
from wardwatch_models.records.leaks import words

MAX_CLASSES = 100

# In order of preference: among the labels "normal" and "0", the first is the benign one.
_BENIGN = (
    r"(benign|normal|legitimate|legit|clean|harmless|ordinary|healthy|safe|good|ok) ?(traffic|flows?|data)?( ?\d+)?",
    r"(no|non|not) ?(an )?(attack|malicious|threat|anomaly|intrusion)|none|background",
    r"0( 0+)?|false|no|negative|n",
)
# MITRE ATT&CK for Enterprise.
_TECHNIQUES = {
    r"smurf|reflect|amplif": ("T1498.002",),
    r"ddos": ("T1498",),
    r"\b(do ?s|flood\w*|slow\w*)\b|denial": ("T1499",),
    r"mqtt": ("T1071.005", "T1499"),
    r"\barp\b|spoof|poison": ("T1557.002",),
    r"mitm|middle": ("T1557",),
    r"alter|tamper|inject|manipul": ("T1565.002",),
    r"recon|scan|nmap|probe|fingerprint": ("T1046",),
    r"sweep": ("T1018",),
    r"vul ?scan|vulnerab": ("T1595.002",),
    r"brute|password|dictionary": ("T1110",),
    r"exfil|theft": ("T1048",),
    r"keylog": ("T1056.001",),
    r"ransom": ("T1486",),
}


def label_key(label: str) -> str:
    """The same for every spelling of one label: `DoS` and `dos`, `1` and `1.0`."""
    return re.sub(r"^([-+]?\d+)[.,]0*$", r"\1", label.strip()).casefold()


def named_label(name: str, classes: Sequence[str], option: str) -> str:
    for label in classes:
        if label_key(label) == label_key(name):
            return label
    raise InputError(f"{option} names {name!r}, which is not a label; the labels are {_listed(classes)}")


def benign_label(classes: Sequence[str], asked: str | None) -> str:
    if asked is not None:
        return named_label(asked, classes, "--benign")
    for pattern in _BENIGN:
        found = [label for label in classes if re.fullmatch(pattern, words(label))]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise InputError(f"cannot tell which label marks ordinary rows: name one of {_listed(classes)} with --benign")


def techniques(label: str) -> list[str]:
    """The ATT&CK techniques that a class's name suggests."""
    name = " ".join(re.findall(r"[a-z]+", label.lower()))
    return sorted({found for pattern, named in _TECHNIQUES.items() if re.search(pattern, name) for found in named})


def _listed(classes: Sequence[str]) -> str:
    return ", ".join(repr(label[:40]) for label in classes[:12]) + (", ..." if len(classes) > 12 else "")
