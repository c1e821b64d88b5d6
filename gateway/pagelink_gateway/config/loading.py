"""Merging the sources of settings, while remembering where each value came from."""

import difflib
import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from ..errors import UserError
from .file import ConfigFile, Setting, read_text
from .settings import Config, HttpConfig, MqttConfig, check_token, parse_broker

_log = logging.getLogger(__name__)

_TABLES: dict[str, type[BaseModel]] = {"mqtt": MqttConfig, "http": HttpConfig}
SETTINGS: tuple[Setting, ...] = (
    *((key,) for key in Config.model_fields if key not in _TABLES),
    *((table, key) for table, model in _TABLES.items() for key in model.model_fields),
)
_OPTIONS = {
    "links": "--link",
    "mqtt.url": "--mqtt",
    "http.listen": "--http",
    "http.node_metrics": "--node-metrics",
}
_SECRET_FILES: dict[Setting, Setting] = {
    ("token",): ("token_file",),
    ("mqtt", "password"): ("mqtt", "password_file"),
}
# A secret and its file are one setting: a later source of either replaces both.
_RIVALS = _SECRET_FILES | {file: secret for secret, file in _SECRET_FILES.items()}
# What other programs call our settings. The closest spelling would often be the wrong setting.
_OTHER_NAMES = {
    "mqtt.url": ("server", "broker", "host", "hostname", "address", "uri", "port", "tls", "ssl"),
    "mqtt.username": ("user", "user_name", "login"),
    "mqtt.password": ("pass", "passwd", "pwd"),
    "mqtt.prefix": ("topic", "base_topic", "topic_prefix"),
    "mqtt.protocol": ("version", "protocol_version"),
    "mqtt.ca_file": ("ca", "ca_cert", "ca_certs"),
    "mqtt.cert_file": ("cert", "certificate"),
    "mqtt.key_file": ("key",),
    "http.listen": ("server", "host", "address", "bind", "port", "url"),
    "http.cert_file": ("cert", "certificate", "tls", "ssl"),
    "http.key_file": ("key",),
    "links": ("port", "serial", "device"),
    "db": ("database", "database_url", "db_url"),
    "retention_days": ("retention", "keep_days"),
}
_MEANT: dict[Setting, str] = {
    (*name.split(".")[:-1], other): name
    for name, others in _OTHER_NAMES.items()
    for other in others
}
_EXAMPLES = {"mqtt.url": "mqtt://HOST:PORT or mqtts://HOST:PORT", "http.listen": "HOST:PORT"}
_SHOWN_MISTAKES = 10
_EXPECTED = {
    "bool": "true or false",
    "float": "a number",
    "path": "a path in quotes",
    "string": "text in quotes",
    "tuple": "a list of text in quotes",
}


def variable_name(setting: Setting) -> str:
    return "_".join(("pagelink", *setting)).upper()


def load_config(
    path: Path | None = None,
    options: Mapping[str, object] | None = None,
    environment: Mapping[str, str] = os.environ,
) -> Config:
    """The settings, with secrets read from their files. A `UserError` names each mistake's place.

    `options` has dotted names, as in "mqtt.url". One that is None or empty is not set.
    """
    if path is None and (named := environment.get("PAGELINK_CONFIG")):
        path = Path(named)
    merged = _Merged(None if path is None else ConfigFile(path))
    merged.add_environment(environment)
    for name, value in (options or {}).items():
        if value not in (None, "", (), []):
            option = _OPTIONS.get(name, "--" + name.replace("_", "-"))
            merged.override({tuple(name.split(".")): (value, option)})
    merged.read_secret_files()
    return merged.validate()


class _Merged:
    def __init__(self, file: ConfigFile | None) -> None:
        self._file = file
        self._values: dict[Setting, object] = {}
        self._origins: dict[Setting, str] = {}
        if file is not None:
            self._add_file(file)

    def _add_file(self, file: ConfigFile) -> None:
        if file.tables.get("version", 1) != 1:
            raise UserError(self._mistake(("version",), "must be the number 1 in this release"))
        for setting, value in _flatten(file.tables):
            if setting not in SETTINGS:
                raise UserError(self._mistake(setting, _why_unknown(setting)))
            if setting[-1].endswith(("_file", "_dir")) and isinstance(value, str) and value:
                value = file.path.parent / os.path.expanduser(value)
            if value != "":
                self._values[setting] = value

    def add_environment(self, environment: Mapping[str, str]) -> None:
        # Empty counts as unset, since that is how Compose passes on a variable that is missing.
        known = {variable_name(setting): setting for setting in SETTINGS[1:]}
        given = {name: value.strip("\r\n") for name, value in environment.items()}
        self.override({known[name]: (given[name], name) for name in known if given.get(name)})
        meant = {
            variable_name(other): variable_name(tuple(name.split(".")))
            for other, name in _MEANT.items()
            # Variables such as PAGELINK_PORT may be meant for Compose.
            if len(other) > 1
        }
        for name in sorted(given.keys() - known.keys()):
            if name in meant and given[name]:
                _log.warning("%s is not a setting. Did you mean %s?", name, meant[name])
            elif name.startswith("PAGELINK_") and (
                close := difflib.get_close_matches(name, known, 1, 0.92)
            ):
                _log.warning("%s is not a setting. Did you mean %s?", name, close[0])

    def override(self, layer: Mapping[Setting, tuple[object, str]]) -> None:
        for setting in layer:
            self._values.pop(_RIVALS.get(setting, setting), None)
        for setting, (value, origin) in layer.items():
            self._values[setting], self._origins[setting] = value, origin

    def read_secret_files(self) -> None:
        for secret, file in _SECRET_FILES.items():
            path = self._values.get(file)
            if not isinstance(path, str | Path):
                continue
            if secret in self._values:
                raise UserError(self._mistake(file, f"and {secret[-1]} are both set; keep one"))
            try:
                text = read_text(Path(path), "the file").strip("\n")
                if secret == ("token",):
                    check_token(SecretStr(text))
            except UserError as error:
                raise UserError(f"{self._place(file)}: {error}") from None
            except ValueError as error:
                raise UserError(f"{self._place(file)}: the token in {path} {error}.") from None
            self._values[secret] = text

    def validate(self) -> Config:
        nested: dict[str, Any] = {table: {} for table in _TABLES}
        for (*table, key), value in self._values.items():
            (nested[table[0]] if table else nested)[key] = value
        try:
            config = Config.model_validate(nested)
            mistakes = list(_conflicts(config))
        except ValidationError as error:
            mistakes = [_describe(detail) for detail in error.errors()]
        if mistakes:
            shown = mistakes[:_SHOWN_MISTAKES]
            raise UserError("\n".join(self._mistake(*mistake) for mistake in shown))
        return config

    def _place(self, setting: Setting) -> str:
        if setting in self._origins or self._file is None:
            return self._origins[setting]
        return self._file.place(setting)

    def _mistake(self, setting: Setting, text: str) -> str:
        end = "" if text.endswith("?") else "."
        return f"{self._place(setting)}: {'.'.join(setting)} {text}{end}"


def _flatten(tables: Mapping[str, Any]) -> Iterator[tuple[Setting, object]]:
    for name, value in tables.items():
        if name in _TABLES and isinstance(value, dict):
            yield from (((name, key), inner) for key, inner in value.items())
        else:
            yield (name,), value


def _why_unknown(setting: Setting) -> str:
    if len(setting) == 1 and setting[0] in _TABLES:
        first = next(iter(_TABLES[setting[0]].model_fields))
        return f'must be a table: write [{setting[0]}], and {first} = "..." below it'
    if meant := _MEANT.get(tuple(part.lower().replace("-", "_") for part in setting)):
        example = f", as in {_EXAMPLES[meant]}" if meant in _EXAMPLES else ""
        return f"is not a setting. Did you mean {meant}{example}?"
    if setting[1:] in SETTINGS:
        return f"is not a setting. Move {setting[1]} above the first [table]"
    *table, key = setting
    beside = [known[-1] for known in SETTINGS if list(known[:-1]) == table]
    beside += [] if table else _TABLES
    # Only the keys are compared, since a table's name in front makes all of them look alike.
    close = [".".join(known) for known in SETTINGS if key in (known[-1], "_".join(known))] or [
        ".".join((*table, name)) for name in difflib.get_close_matches(key.lower(), beside, 1, 0.7)
    ]
    if close:
        return f"is not a setting. Did you mean {close[0]}?"
    return f"is not a setting. There are: {', '.join(beside)}"


def _describe(detail: ErrorDetails) -> tuple[Setting, str]:
    setting = tuple(part for part in detail["loc"] if isinstance(part, str))
    kind, _, problem = detail["type"].partition("_")
    if kind in _EXPECTED and problem in ("type", "parsing"):
        return setting, f"must be {_EXPECTED[kind]}"
    text = detail["msg"].removeprefix("Value error, ")
    return setting, text.replace("Input should", "must").replace("String should", "must")


def _conflicts(config: Config) -> Iterator[tuple[Setting, str]]:
    for table, section in (("mqtt", config.mqtt), ("http", config.http)):
        if section.key_file and not section.cert_file:
            yield (
                (table, "key_file"),
                "needs cert_file too. The store's goes above the first [table]",
            )
    if config.mqtt.url is None:
        return
    broker = parse_broker(config.mqtt.url.get_secret_value())
    for key in ("ca_file", "cert_file"):
        if getattr(config.mqtt, key) and not broker.tls:
            yield ("mqtt", key), "has no effect unless the URL starts with mqtts://"
    if (config.mqtt.password or broker.password) and not (config.mqtt.username or broker.username):
        yield ("mqtt", "url"), "has a password but no user name; set mqtt.username"
