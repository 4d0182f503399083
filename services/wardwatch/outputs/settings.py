"""Where alerts go."""

import base64
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, ValidationError, model_validator

from wardwatch.incident import Severity
from wardwatch.runtime.identity import NAME
from wardwatch.runtime.settings import EnvironmentSettings, Settings
from wardwatch_models.errors import InputError

ALL_SITES = "*"
MAX_OUTPUTS = 100  # Each has a thread.
SYSLOG_PORTS = {"tcp": 514, "tls": 6514}
_WEBHOOKS = ("https", "http")


class Output(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: SecretStr  # Many webhooks carry a token in their path.
    site: str = Field(pattern=rf"{NAME}|^\*$")
    format: Literal["ocsf", "cef"] | None = None
    min_severity: Severity = Severity.MEDIUM
    secret: SecretStr | None = None
    framing: Literal["length", "line"] | None = None
    authority: FilePath | None = None
    certificate: FilePath | None = None
    key: FilePath | None = None

    @property
    def place(self) -> SplitResult:
        return urlsplit(self.url.get_secret_value().strip())

    @property
    def destination(self) -> str:
        place = self.place
        return f"{place.scheme}://{place.netloc or place.path}"

    @property
    def is_local(self) -> bool:
        return self.place.hostname in (None, "localhost", "127.0.0.1", "::1")

    @property
    def chosen_format(self) -> str:
        return self.format or ("cef" if self.place.scheme in SYSLOG_PORTS else "ocsf")

    def signing_key(self) -> bytes:
        text = self.secret.get_secret_value().strip() if self.secret else ""
        try:
            key = base64.b64decode(text.removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if not 24 <= len(key) <= 64:
            raise ValueError('a webhook needs a SECRET, such as "whsec_$(openssl rand -base64 32)"')
        return key

    def _check_url(self) -> None:
        try:
            place = self.place
            is_file = place.scheme == "file" and not place.netloc and place.path.startswith("/")
            is_remote = place.scheme in (*SYSLOG_PORTS, *_WEBHOOKS) and place.hostname and place.port != 0
            is_plain = all(" " < character < "\x7f" for character in place.geturl()) and "@" not in place.netloc
            if is_file or (is_remote and is_plain and (place.hostname or "").encode("idna")):
                return
        except ValueError:
            pass  # Its text would quote the URL.
        raise ValueError("the URL is tls://HOST:PORT, tcp://HOST:PORT, https://HOST/PATH or file:///PATH")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_url()
        scheme = self.place.scheme
        if scheme in _WEBHOOKS:
            self.signing_key()
        elif self.secret:
            raise ValueError("only a webhook has a SECRET")
        if (self.authority or self.certificate or self.key) and scheme not in ("tls", "https"):
            raise ValueError(f"{scheme}:// is not encrypted, so it would not use these certificates")
        if scheme == "http" and not self.is_local:
            raise ValueError("a webhook on another machine needs https://")
        if self.key and not self.certificate:
            raise ValueError("a KEY needs its CERTIFICATE")
        return self


class _Given(EnvironmentSettings):
    outputs: dict[Annotated[str, Field(pattern=NAME)], dict[str, Any]] = Field({}, max_length=MAX_OUTPUTS)


def configured() -> dict[str, Output]:
    """An output's site is the environment's unless it names another, so `up --demo` pages nobody."""
    found, site = {}, Settings.load().site
    for name, fields in _Given.load().outputs.items():
        try:
            found[name] = Output.model_validate({"site": site} | fields)
        except ValidationError as error:
            first = error.errors()[0]
            variable = "__".join(("WARDWATCH_OUTPUTS", name, *map(str, first["loc"][:1]))).upper()
            raise InputError(f"{variable}: {first['msg'].removeprefix('Value error, ')}") from None
    return found
