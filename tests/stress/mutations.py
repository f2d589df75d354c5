"""Seeded mutations of a file's bytes, and of the values and members inside its format."""

import io
import json
import random
import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

TOKENS = (b"", b"-", b"9" * 30, b"1e999", b".5", b"null", b"true", b"[]", b"{}", b'"', b"\\ud800")
TEXT_TOKENS = (*TOKENS, b"\n", b"\0", b"nan", b"inf", b"9" * 5000, "²ß…\ufeff".encode())
REPEATED_TOKENS = (b" ", b"(", b"[", b" #", b",", b"\n", b'"', b"1 ", b"\nF", b"\n.", b"{")
JSON_VALUES = (
    *(None, True, 0, -1, 1, 3, 0.5, 10**10, 2**63, 10**400, 1e308, float("inf"), float("nan")),
    *("", "x", "\0", "\ud800", "x" * 5000, "../x", "table", "onnx"),
    *([], [[]], [0], [-1], [10**10], ["x", 10**10], {}, {"": None}, {"type": "Tuple", "items": []}),
)
TOML_VALUES = (
    *(b"0", b"-1", b"0.5", b"9" * 400, b"10000000000", b"1e308", b"inf", b"nan", b"true", b'""'),
    *(b'"x"', b'"\\u0000"', b"[]", b"[0]", b"[10000000000]", b"[[1]]", b"{}", b"2000-01-01"),
)


def mutate_bytes(rng: random.Random, content: bytes, tokens: tuple[bytes, ...] = TOKENS) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4))):
        offset = rng.randrange(min(len(content), rng.choice((500, len(content)))) + 1)
        patch = rng.choice((rng.randbytes(1), b"%d" % rng.randrange(10), rng.choice(tokens)))
        content = content[:offset] + patch + content[offset + rng.choice((len(patch), 0, 1, 4)) :]
    return content


def mutate_text(rng: random.Random, content: bytes) -> bytes:
    """Also truncates, and inserts long runs, which expose quadratic regular expressions."""
    offset, draw = rng.choice((rng.randrange(len(content) + 1), len(content))), rng.random()
    if draw < 0.02:
        return content[:offset] + rng.choice(REPEATED_TOKENS) * 45_000 + content[offset:]
    return content[:offset] if draw < 0.1 else mutate_bytes(rng, content, TEXT_TOKENS)


def mutate_json(rng: random.Random, content: bytes) -> bytes:
    """Usually keeps the syntax valid, and replaces or deletes one value."""
    if rng.random() < 0.2:
        return mutate_text(rng, content)
    root = [json.loads(content)]
    container, key = rng.choice([*_iterate_entries(rng, root)])
    if container is not root and rng.random() < 0.15:
        del container[key]
    else:
        container[key] = rng.choice(JSON_VALUES)
    return json.dumps(root[0]).encode()


def mutate_toml(rng: random.Random, content: bytes) -> bytes:
    if rng.random() < 0.3:
        return mutate_text(rng, content)
    match = rng.choice([*re.finditer(rb'(?<= = )(?:"[^"\n]+"|[-\w.]+)', content)])
    return content[: match.start()] + rng.choice(TOML_VALUES) + content[match.end() :]


def mutate_agent_file(rng: random.Random, content: bytes) -> bytes:
    """Usually mutates the card, which is JSON inside the JSON header of a safetensors file."""
    if rng.random() < 0.2:
        return mutate_bytes(rng, content)
    header_end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:header_end])
    metadata = header["__metadata__"]
    metadata["card"] = mutate_json(rng, metadata["card"].encode()).decode(errors="replace")
    header_bytes = json.dumps(header).encode()
    return len(header_bytes).to_bytes(8, "little") + header_bytes + content[header_end:]


def mutate_binary(rng: random.Random, content: bytes) -> bytes:
    """Usually keeps the length, so that the format's offsets and sizes stay valid."""
    if not content or rng.random() < 0.2:
        return mutate_bytes(rng, content)
    mutated = bytearray(content)
    for _ in range(rng.choice((1, 1, 2))):
        mutated[rng.randrange(len(content))] = rng.choice((0, 1, 127, 255, rng.randrange(256)))
    return bytes(mutated)


def mutate_sb3_zip(rng: random.Random, content: bytes) -> bytes:
    """Usually mutates one member that the importer parses, and keeps the checksums valid."""
    if rng.random() < 0.15:
        return mutate_binary(rng, content)
    mutators = {"data": mutate_json, "policy.pth": mutate_sb3_zip, "data.pkl": mutate_binary}
    output = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(output, "w") as destination:
        target = rng.choice([n for n in source.namelist() if n.rpartition("/")[2] in mutators])
        for name in source.namelist():
            member = source.read(name)
            if name == target:
                member = mutators[name.rpartition("/")[2]](rng, member)
            destination.writestr(name, member)
    return output.getvalue()


def _iterate_entries(rng: random.Random, container: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the container and key of each nested value, but only a sample of a long list."""
    keys = [*container] if isinstance(container, dict) else range(len(container))
    for key in keys if isinstance(container, dict) else rng.sample(keys, min(len(keys), 3)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _iterate_entries(rng, container[key])
