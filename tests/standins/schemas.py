"""The part of JSON Schema that structured output takes."""

from .server import require, require_fields

KEYWORDS = "type description enum anyOf items properties required additionalProperties"


def check_schema(schema, most_optional, most_unions=1000):
    """OpenAI takes no optional property. Anthropic takes 24, and 16 unions."""
    require(schema.get("type") == "object", "Invalid schema: the root must be an object")
    parts = list(_walk(schema))
    for part in parts:
        require_fields(part, "Invalid schema", "", KEYWORDS)
        require(part.keys() & {"type", "anyOf"}, "Invalid schema: a type is required")
        closed = part.get("type") != "object" or part.get("additionalProperties") is False
        require(closed, "Invalid schema: additionalProperties must be false")
    optional = sum(len(part.get("properties", {}).keys() - part.get("required", [])) for part in parts)
    require(optional <= most_optional, "Invalid schema: too many optional properties")
    require(sum("anyOf" in part for part in parts) <= most_unions, "Invalid schema: too many unions")


def _walk(schema):
    yield schema
    items = [schema["items"]] if schema.get("type") == "array" else []
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items):
        yield from _walk(inner)
