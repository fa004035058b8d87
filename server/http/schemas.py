"""JSON Schemas of the wire types, with what msgspec leaves out and without what trips generators of clients."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import inspect

from domain.core.id_fields import EXTERNAL, ID_FIELDS, MAX_EXTERNAL_ID

Schema = dict[str, Any]


def schemas_of(types: Sequence[type]) -> tuple[dict[type, Schema], dict[str, Schema]]:
    """A reference for each type, and the components that they refer to."""
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    unrefined = dict(components)

    def refine(schema: Schema, info: inspect.Type, field: str) -> None:
        """An option of a union is told by its shape, since a struct's is the only one with a `$ref`, and so on."""
        match info:
            case inspect.Metadata():
                refine(schema, info.type, field)
            case inspect.UnionType():
                for option in schema.get("anyOf", [schema]):
                    for each in info.types:
                        refine(option, each, field)
            case inspect.StructType() if own := unrefined.pop(schema.get("$ref", "").rpartition("/")[2], None):
                for member in info.fields:
                    refine(own["properties"][member.encode_name], member.type, member.encode_name)
            case inspect.CollectionType() if "items" in schema:
                refine(schema["items"], info.item_type, field)
            case inspect.DictType() if isinstance(schema.get("additionalProperties"), dict):
                refine(schema["additionalProperties"], info.value_type, "")
            case inspect.DateTimeType() if schema.get("type") == "string":
                schema["format"] = "date-time"
            case inspect.StrType() if field in ID_FIELDS and "maxLength" in schema:
                schema["maxLength"] = len(EXTERNAL) + MAX_EXTERNAL_ID
                schema["description"] = f"An id, or `{EXTERNAL}` and the app's own."
            case inspect.LiteralType() if values := schema.get("enum"):
                # Another spelling is taken but not published: generators would make one name of the two.
                schema["enum"] = [each for each in values if not _is_another_spelling(each, values)]

    for reference, info in zip(references, inspect.multi_type_info(types), strict=True):
        refine(reference, info, "")
    return dict(zip(types, references, strict=True)), components


def _is_another_spelling(value: object, values: list[object]) -> bool:
    return isinstance(value, str) and "-" in value and value.replace("-", "_") in values
