"""How each cloud provider is pointed at the mock, and where its API differs from Anthropic's own."""

import base64
import json
import re
import struct
import zlib
from urllib.parse import unquote

from scrapers.release.mock.model import Json

_MODEL_IN_PATH = re.compile(r"/model/(.+)/invoke(?:-with-response-stream)?$|/models/(.+):(?:streamR|r)awPredict$")
_EVENT_HEADERS = {":event-type": "chunk", ":content-type": "application/json", ":message-type": "event"}
_STRING_HEADER = 7


def environment(address: str, key: str) -> dict[str, str]:
    """Return the variables that send every provider to the mock. The project's settings choose which one is used."""
    return {
        "ANTHROPIC_API_KEY": key,
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_BEDROCK_BASE_URL": address,
        "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
        "AWS_REGION": "us-east-1",
        "ANTHROPIC_VERTEX_BASE_URL": f"{address}/v1",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "made-up",
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_FOUNDRY_BASE_URL": f"{address}/anthropic",
        "ANTHROPIC_FOUNDRY_API_KEY": key,
        # Otherwise the clouds' libraries look for their metadata services.
        "AWS_EC2_METADATA_DISABLED": "true",
        "METADATA_SERVER_DETECTION": "none",
    }


def as_messages_request(path: str, body: Json) -> Json | None:
    """Return the request as Anthropic's own API would get it, or None if it asks for no message."""
    if path.endswith("/v1/messages"):
        return body
    found = _MODEL_IN_PATH.search(path)
    if found is None or "count-tokens" in path:
        return None
    return {**body, "model": unquote(found[1] or found[2]), "stream": "stream" in path.rpartition("/")[2]}


def aws_frame(event: Json) -> bytes:
    """Encode one event as a message of an AWS event stream, which Bedrock sends in place of server-sent events."""
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in _EVENT_HEADERS.items()
    )
    # The 16 bytes are two lengths and two checksums.
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
