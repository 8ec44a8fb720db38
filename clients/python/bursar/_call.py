"""A request as an HTTP call."""

import dataclasses
import datetime
import decimal
import json
import re
import urllib.parse
import uuid
from collections.abc import Mapping

READS = {"balance", "history", "lookup", "shop", "odds", "items", "holds", "catalog"}


@dataclasses.dataclass(frozen=True)
class Call:
    method: str
    path: str
    #: Whether an attempt can change anything.
    writes: bool = False
    key: str | None = None
    body: bytes | None = None


def as_json(value: object) -> object:
    """The gateway takes a number as text, and refuses one that isn't whole."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return str(int(value) if value.is_finite() and value == int(value) else value)
    if isinstance(value, uuid.UUID):
        return str(value)
    raise TypeError(f"a request can't have a {type(value).__name__}")


def as_text(name: str, value: object) -> str:
    """Not a float, since as an id it may have been rounded."""
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str | int | datetime.datetime | uuid.UUID):
        raise TypeError(f"{name} must be text or an integer")
    return value if isinstance(value, str) else str(int(value) if isinstance(value, int) else as_json(value))


def quoted(name: str, value: object) -> str:
    return urllib.parse.quote(as_text(name, value), safe="")


def in_header(text: str) -> str:
    """Its UTF-8 bytes, one to a character, as http.client writes a header."""
    return text.encode().decode("latin-1")


def as_key(key: object) -> str:
    text = as_text("key", key)
    if re.search(r"^ | $|[\x00-\x1f\x7f]", text):
        raise ValueError("key has a control character, or a space at one end")
    return in_header(text)


def as_query(fields: Mapping[str, object]) -> str:
    pairs = []
    for name, value in fields.items():
        values = [value]
        if isinstance(value, list | tuple):
            # The gateway would split a list's only entry at its commas.
            values = list(value) * (2 if len(value) == 1 else 1)
        pairs += [f"{quoted('a field', name)}={quoted(name, each)}" for each in values if each is not None]
    return "?" + "&".join(pairs) if pairs else ""


def call_of(request: Mapping[str, object]) -> Call:
    """Raises `TypeError` or `ValueError` for a request that HTTP can't carry exactly."""
    fields = dict(request)
    op, account = quoted("op", fields.pop("op", None)), fields.pop("account", None)
    if account is None and op in ("chargeback", "lookup", "catalog"):
        path = f"/v1/{op}"
    else:
        # A proxy would take an account of only dots for a step in the path.
        path = f"/v1/accounts/{quoted('account', account).replace('.', '%2E')}/{op}"
    if op in READS:
        return Call("GET", path + as_query(fields))
    key = fields.pop("key", None)
    body = json.dumps(fields, default=as_json, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    return Call("POST", path, fields.get("dry_run") is not True, None if key is None else as_key(key), body.encode())
