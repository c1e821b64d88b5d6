"""What can be set, and what is a valid value. No message here repeats a value: it may be secret."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from ..location import Location, default_data_dir

MIN_TOKEN_LENGTH = 16
_MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Broker(NamedTuple):
    address: Address
    tls: bool
    username: str | None
    password: SecretStr | None

    def __str__(self) -> str:
        return f"{'mqtts' if self.tls else 'mqtt'}://{self.address}"


def parse_broker(url: str) -> Broker:
    expected = "must look like mqtt://HOST[:PORT] or mqtts://USER:PASSWORD@HOST[:PORT]"
    if "@" in url:
        expected += ", with any / ? # in the password written as %2F %3F %23"
    try:
        parts = urlsplit(url if "://" in url else f"mqtt://{url}")
        port = parts.port or _MQTT_PORTS[parts.scheme]
        host = (parts.hostname or "").encode("idna").decode()
    except (KeyError, ValueError):
        raise ValueError(expected) from None
    if parts.scheme not in _MQTT_PORTS or not host or parts.path.strip("/"):
        raise ValueError(expected)
    if parts.query or parts.fragment:
        raise ValueError(expected)
    return Broker(
        Address(host, port),
        parts.scheme == "mqtts",
        unquote(parts.username) if parts.username else None,
        SecretStr(unquote(parts.password)) if parts.password else None,
    )


def parse_listen(text: str) -> Address:
    host, _, port = text.removeprefix("http://").removesuffix("/").rpartition(":")
    if not (port.isdecimal() and int(port) <= 0xFFFF) or "/" in host or "@" in host:
        raise ValueError("must look like 127.0.0.1:8080, [::1]:8080 or 8080")
    return Address(host.strip("[]") or "127.0.0.1", int(port))


def check_token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if len(text) < MIN_TOKEN_LENGTH or not all("!" <= letter <= "~" for letter in text):
        raise ValueError(f"must be at least {MIN_TOKEN_LENGTH} ASCII characters with no spaces")
    return token


def _check_broker(url: SecretStr) -> SecretStr:
    parse_broker(url.get_secret_value())
    return url


def _check_listen(text: str) -> str:
    parse_listen(text)
    return text


def _check_prefix(text: str) -> str:
    prefix = text.rstrip("/")
    if not prefix or prefix[0] == "$" or "+" in prefix or "#" in prefix or not prefix.isprintable():
        raise ValueError("must be the start of a topic, with no + or # and no $ in front")
    return prefix


def _check_path(path: Path) -> Path:
    if not str(path).isprintable():
        raise ValueError(r"holds a control character; write a Windows path in single quotes")
    return path


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _split_links(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_Text = Annotated[str, BeforeValidator(_number_as_text), Field(min_length=1, max_length=256)]
_Prefix = Annotated[_Text, AfterValidator(_check_prefix)]
_Path = Annotated[Path, AfterValidator(_check_path)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class MqttConfig(_Section):
    url: Annotated[SecretStr, AfterValidator(_check_broker)] | None = None
    username: _Text | None = None
    password: SecretStr | None = None
    password_file: _Path | None = None
    ca_file: _Path | None = None
    cert_file: _Path | None = None
    key_file: _Path | None = None
    protocol: Annotated[Literal["5", "3.1.1"], BeforeValidator(_number_as_text)] = "5"
    client_id: _Text | None = None
    prefix: _Prefix = "pagelink"
    commands: bool = True
    home_assistant: bool = True
    discovery_prefix: _Prefix = "homeassistant"


class HttpConfig(_Section):
    listen: Annotated[_Text, AfterValidator(_check_listen)] | None = None
    cert_file: _Path | None = None
    key_file: _Path | None = None
    node_metrics: bool = False


class Config(_Section):
    version: Literal[1] = 1
    name: _Text | None = None
    links: Annotated[tuple[str, ...], BeforeValidator(_split_links)] = ()
    data_dir: _Path = Field(default_factory=default_data_dir)
    db: SecretStr | None = None
    key_file: _Path | None = None
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    rotate_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = (
        "info"
    )
    token: Annotated[SecretStr, AfterValidator(check_token)] | None = None
    token_file: _Path | None = None
    mqtt: MqttConfig = MqttConfig()
    http: HttpConfig = HttpConfig()

    @property
    def location(self) -> Location:
        db = self.db.get_secret_value() if self.db else None
        return Location(self.data_dir, db, self.key_file)
