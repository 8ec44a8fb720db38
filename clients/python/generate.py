"""Writes bursar/types.py and bursar/_ops.py from the OpenAPI file. scripts/clients runs it.

The usual generators give a class for each part of an `allOf`, and need a library at run time. This one gives a plain
TypedDict for each result, whose `status` a type checker can narrow.
"""

import keyword
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import yaml

Schema = dict[str, Any]

HERE = Path(__file__).resolve().parent
API: Schema = yaml.safe_load((HERE / "../../docs/openapi.yaml").read_text())
SCHEMAS: dict[str, Schema] = API["components"]["schemas"]
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
FAILURES = ["refused", "conflict", "invalid", "unavailable", "unknown"]
HEADER = '"""Made by generate.py from the OpenAPI file."""\n\nfrom __future__ import annotations\n\n'
#: The lists that get an iterator: the op, the list, and the name of an entry.
ENTRIES = [("history", "transactions", "transaction"), ("items", "items", "item"), ("holds", "holds", "hold")]


class Field(NamedTuple):
    schema: Schema
    is_required: bool


def resolved(node: Schema) -> Schema:
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return dict(API["components"][kind][name])


def fields_of(schema: Schema) -> dict[str, Field]:
    """A field of one alternative is required only if all of them require it."""
    schema = resolved(schema)
    own = {name: Field(each, name in schema.get("required", [])) for name, each in schema.get("properties", {}).items()}
    for part in schema.get("allOf", []):
        own |= fields_of(part)
    options = [fields_of(each) for each in schema.get("anyOf", []) + schema.get("oneOf", [])]
    for name in dict.fromkeys(name for each in options for name in each):
        kinds = [each[name].schema for each in options if name in each]
        is_required = all(name in each and each[name].is_required for each in options)
        own[name] = Field(kinds[0] if name != "status" else {"oneOf": kinds}, is_required)
    return own


def type_of(schema: Schema, prefix: str = "") -> str:
    if "$ref" in schema:
        name: str = schema["$ref"].split("/")[-1]
        return prefix + name if fields_of(schema) else type_of(resolved(schema), prefix)
    if "const" in schema or "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema.get('enum') or [schema['const']]))}]"
    if "oneOf" in schema:
        return " | ".join(type_of(each, prefix) for each in schema["oneOf"])
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return " | ".join(SCALARS.get(kind) or container_of(kind, schema, prefix) for kind in kinds)


def container_of(kind: str, schema: Schema, prefix: str) -> str:
    if kind == "array":
        return f"list[{type_of(schema['items'], prefix)}]"
    values = schema.get("additionalProperties")
    return f"dict[str, {type_of(values, prefix) if isinstance(values, dict) else 'Any'}]"


def wrapped(line: str) -> str:
    return textwrap.fill(line, 120, subsequent_indent=" " * (line.find("[") + 1))


def typed_dict(name: str, fields: dict[str, Field]) -> str:
    kinds = {field: type_of(each.schema) if each.is_required else f"NotRequired[{type_of(each.schema)}]"
             for field, each in fields.items()}
    if any(map(keyword.iskeyword, kinds)):
        return "\n".join([f"{name} = TypedDict({name!r}, {{", *(f"    {f!r}: {k!r}," for f, k in kinds.items()), "})"])
    return "\n".join([f"class {name}(TypedDict):", *(wrapped(f"    {f}: {k}") for f, k in kinds.items())])


def request_fields(operation: Schema) -> dict[str, Field]:
    fields = {}
    for parameter in map(resolved, operation.get("parameters", [])):
        if parameter["in"] == "header":
            # A dry run's may be None.
            fields["key"] = Field({"type": ["string", "null"]}, True)
        else:
            fields[parameter["name"]] = Field(parameter["schema"], parameter.get("required", False))
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    return fields | fields_of(body)


def signature(name: str, fields: dict[str, Field], result: str) -> list[str]:
    lines = [f"    def {name}(", "        self,", *(["        *,"] if fields else [])]
    for field, each in sorted(fields.items(), key=lambda pair: not pair[1].is_required):
        kind = type_of(each.schema, "types.")
        lines.append(f"        {field}: {kind}{'' if each.is_required else ' | None = None'},")
    return [*lines, f"    ) -> {result}:"]


def methods() -> list[str]:
    operations = {each["operationId"]: each for path, route in API["paths"].items() if path.startswith("/v1/")
                  for each in route.values()}
    requests = {op: request_fields(each) for op, each in operations.items()}
    by_source = requests.pop("lookupSource")
    requests["lookup"] = {name: Field(each.schema, False) for name, each in (requests["lookup"] | by_source).items()}
    made = []
    for op, fields in requests.items():
        answer = resolved(operations[op]["responses"]["200"])["content"]["application/json"]["schema"]
        result = f"{type_of(answer, 'types.')} | types.Failure"
        made.append([*signature(op, fields, result), f'        """{operations[op]["summary"]}."""',
                     f"        return cast({result!r}, self.send(given({op!r}, locals())))"])
    for op, listed, entry in ENTRIES:
        page = fields_of(resolved(operations[op]["responses"]["200"])["content"]["application/json"]["schema"])
        result = f"Iterator[{type_of(page[listed].schema['items'], 'types.')}]"
        made.append([*signature(f"each_{entry}", requests[op], result),
                     f'        """Goes through all pages of `{op}`. Raises `BursarError` if one isn\'t `ok`."""',
                     f"        for page in self.pages(given({op!r}, locals())):",
                     f"            yield from page[{listed!r}]"])
    return ["\n".join(lines) for lines in made]


def main() -> None:
    SCHEMAS["Failure"]["properties"]["status"] = {"enum": FAILURES}
    # The client adds it, so that every result has one.
    SCHEMAS["Catalog"]["allOf"] = [{"$ref": "#/components/schemas/Ok"}]
    classes = [typed_dict(name, fields) for name, schema in SCHEMAS.items() if (fields := fields_of(schema))]
    (HERE / "bursar/types.py").write_text(
        HEADER + "from typing import Any, Literal, NotRequired, TypedDict\n\n\n" + "\n\n\n".join(classes) + "\n")
    (HERE / "bursar/_ops.py").write_text(HEADER + textwrap.dedent('''\
        import abc
        from collections.abc import Iterator, Mapping
        from typing import Any, cast

        from . import types


        def given(op: str, arguments: Mapping[str, object]) -> dict[str, object]:
            fields = {name: value for name, value in arguments.items() if name != "self" and value is not None}
            return fields | {"op": op}


        class Ops(abc.ABC):
            @abc.abstractmethod
            def send(self, request: Mapping[str, object]) -> Any: ...

            @abc.abstractmethod
            def pages(self, request: Mapping[str, object]) -> Iterator[Any]: ...

        ''') + "\n\n".join(methods()) + "\n")


if __name__ == "__main__":
    main()
