"""Keeps Schemathesis to what the test made: its own web server, model and folder."""

import hashlib
import os
from pathlib import Path
from typing import Any

import schemathesis  # type: ignore[import-not-found]  # it has an environment of its own

SITE, MODEL_URL, FOLDER = os.environ["TEST_SITE"], os.environ["TEST_MODEL_URL"], Path(os.environ["TEST_FOLDER"])
MODEL = "compatible/scripted"
PINNED = {"url": SITE, "model_url": MODEL_URL, "model": MODEL, "planner_model": MODEL, "tool": "calculator"}


def pin(value: object) -> object:
    """Replace text that names a place. A value of the wrong type stays, for the server to refuse."""
    if isinstance(value, list):
        return [pin(item) for item in value]
    if isinstance(value, dict):
        # Go matches field names in any case.
        return {k: PINNED.get(str(k).casefold(), v) if isinstance(v, str) else pin(v) for k, v in value.items()}
    return value


@schemathesis.hook  # type: ignore[untyped-decorator]
def before_call(ctx: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, Any]) -> None:
    route = case.operation.path
    # The admin stays, since every request is theirs.
    if route.startswith("/api/users/") and str(case.path_parameters.get("name")).lower() == "admin":
        case.path_parameters["name"] = "spare"
    if case.query and "wait" in case.query:
        case.query["wait"] = "1ms"
    body = pin(case.body)
    if not isinstance(body, dict):
        return
    case.body = body
    # Left out, these would default to a provider's address.
    if route == "/api/connections" and body.get("url") is None:
        body["url"] = SITE
    if route.startswith("/api/settings") and body.get("model_url") is None:
        body["model_url"] = MODEL_URL
    if route == "/api/workspaces":
        for key, value in body.items():
            if str(key).casefold() == "path" and isinstance(value, str):
                folder = FOLDER / hashlib.sha256(ascii(value).encode()).hexdigest()
                folder.mkdir(exist_ok=True)
                body[key] = str(folder)
