"""Parameter files, in YAML or JSON. Values stay text here, and are then read exactly as `-p` reads them."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from driftlab.arguments import quoted
from driftlab.publishing.parameters import Parameter, Typed, read_values

MAX_FILE_BYTES = 200_000
EXAMPLE = 'a line such as "n: 200" for each parameter'
NO_BREAK_SPACE = re.compile(rb"(?m)^[^#\n]*:\xc2\xa0")  # comes with text copied from a web page


def read_parameter_file(path: Path, declared: dict[str, Parameter]) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        if NO_BREAK_SPACE.search(content):
            raise ValueError("a colon is followed by a no-break space; type a plain one")
        return read_values(
            declared, _json_pairs(content) if path.suffix.lower() == ".json" else _yaml_pairs(content)
        )
    except OSError as error:
        cause = error.strerror
    except yaml.MarkedYAMLError as error:
        cause = str(error.problem)
        if mark := error.problem_mark:
            line = (mark.get_snippet() or "").splitlines()[0].strip()
            cause = f"line {mark.line + 1} is not valid YAML: {cause}" + (
                f", in {quoted(line)}" if line else ""
            )
    except (yaml.YAMLError, UnicodeError):
        cause = "it is not plain text in UTF-8"
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        cause = f"line {error.lineno} is not valid JSON: {error.msg}, in {quoted(line)}"
    except RecursionError:
        cause = f"it is nested too deeply; expected {EXAMPLE}"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"parameter file {path}: {cause}")


def _json_pairs(content: bytes) -> list[tuple[str, Typed]]:
    pairs = json.loads(content, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    if not isinstance(pairs, tuple):
        raise ValueError(f'expected an object such as {{"n": 200}}, not {quoted(pairs)}')

    def text(name: str, value: Any) -> str:
        if not isinstance(value, str | bool):
            raise ValueError(f"{name} must be a plain value or a flat list, not {quoted(json.dumps(value))}")
        return str(value)

    return [
        (name, [text(name, entry) for entry in value] if isinstance(value, list) else text(name, value))
        for name, value in pairs
    ]


def _yaml_pairs(content: bytes) -> list[tuple[str, Typed]]:
    # Nodes, not objects: no tag builds anything, 010 is not octal, and a repeated name is not lost.
    document = yaml.compose(content, Loader=yaml.BaseLoader)
    if document is None:
        raise ValueError(f"it is empty; expected {EXAMPLE}")
    if not isinstance(document, yaml.MappingNode):
        found = quoted(document.value) if isinstance(document, yaml.ScalarNode) else "a list"
        raise ValueError(f"expected {EXAMPLE}, not {found}")

    def text(node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise ValueError(f"line {node.start_mark.line + 1} is nested; expected {EXAMPLE}")
        return node.value

    return [
        (text(name), list(map(text, value.value)) if isinstance(value, yaml.SequenceNode) else text(value))
        for name, value in document.value
    ]
