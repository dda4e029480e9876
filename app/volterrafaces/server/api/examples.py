"""What /docs fills in. Left to itself, Swagger UI sends the word "string" and random names."""

from typing import Any

# By operation.
_BODIES: dict[str, dict[str, Any]] = {
    "create_collection": {"name": "staff"},
    "update_collection": {"auto_train": True},
    "create_subject": {"name": "Grace Hopper", "display_name": "Grace", "metadata": {"team": "compilers"}},
    "update_subject": {"enabled": True},
    "merge_subject": {"into": "PASTE THE OTHER SUBJECT'S ID"},
    "move_face": {"subject_id": "PASTE THE SUBJECT'S ID"},
    "assign_unsorted": {"face_ids": ["PASTE A FACE'S ID"], "subject": "Ada Lovelace"},
    "dismiss_unsorted": {"face_ids": ["PASTE A FACE'S ID"]},
    "read_layout": {"paths": ["Ada Lovelace/1.jpg", "Grace Hopper/1.jpg"]},
    "create_key": {"role": "identify", "collection": "default", "label": "front door"},
}
_PARAMETERS = {"collection": "default", "version": 0}
# These must not be one click away from the collection that is in use.
_ON_THE_EXAMPLE_COLLECTION = ("delete_collection", "import_collection", "clear_unsorted", "clear_dismissed")


def add_examples(operation: dict[str, Any]) -> None:
    name = operation["operationId"]
    if name in _BODIES:
        operation["requestBody"]["content"]["application/json"]["example"] = _BODIES[name]
    examples = _PARAMETERS | ({"collection": "staff"} if name in _ON_THE_EXAMPLE_COLLECTION else {})
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "path" and parameter["name"] in examples:
            parameter["example"] = examples[parameter["name"]]
