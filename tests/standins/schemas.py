"""The part of JSON Schema that both OpenAI's strict mode and Anthropic's structured output take."""

from .server import require, require_fields


def check_schema(schema):
    require(schema.get("type") == "object", "Invalid schema: the root must be an object")
    _check(schema)


def _check(schema):
    keywords = "type description enum anyOf items properties required additionalProperties"
    require_fields(schema, "Invalid schema", "", keywords)
    require(schema.keys() & {"type", "anyOf"}, "Invalid schema: a type is required")
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        require(
            schema.get("additionalProperties") is False, "Invalid schema: additionalProperties must be false"
        )
        require(set(schema["required"]) == set(properties), "Invalid schema: every property must be required")
    items = [schema["items"]] if schema.get("type") == "array" else []
    for inner in (*properties.values(), *schema.get("anyOf", []), *items):
        _check(inner)
