"""Keep each game's trajectory, and sum them up."""

import json
from collections import defaultdict
from pathlib import Path

from errand import ErrandError, Json
from games import task_type


def judge(game: str, trajectory: Json) -> Json:
    """Add the environment's verdict to a trajectory, and the model's claim, which is None if it made none."""
    if trajectory["outcome"] != "succeeded":
        raise ErrandError(trajectory["failure_reason"] or "the task needed a person's decision")
    moves = [move for move in trajectory["steps"] if move.get("turn")]
    errors = [move["error"] for move in moves if move["action"] == "model"]
    if errors and len(errors) == len(moves):
        raise ErrandError(errors[0])  # the model never replied, so nothing was played
    claims = [move for move in moves if move["action"] == "task_completed" and move["outcome"] == "succeeded"]
    return {
        "game": game,
        "task_type": task_type(game),
        "won": trajectory["answer"] == "true",
        "claimed": claims[0]["input"]["success"] if claims else None,
        "model_error": errors[0] if errors else None,
        **trajectory,
    }


def load(file: Path) -> dict[str, Json]:
    """Read the games played so far, and drop a line that a crash left unfinished."""
    with file.open("a+b") as lines:
        lines.seek(0)
        whole, newline, _ = lines.read().rpartition(b"\n")
        lines.truncate(len(whole + newline))
    return {result["game"]: result for result in map(json.loads, whole.splitlines())}


def append(file: Path, result: Json) -> None:
    with file.open("a") as lines:
        lines.write(json.dumps(result) + "\n")


def report(results: list[Json]) -> str:
    by_type: dict[str, list[bool]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result["task_type"]):
        by_type[result["task_type"]].append(result["won"])
    by_type["all"] = [result["won"] for result in results]
    lines = [f"{name:32} won {sum(wins)} of {len(wins)}" for name, wins in by_type.items()]
    for result in results:
        if result["claimed"] is not None and result["claimed"] != result["won"]:
            lines.append(f"{'won, but gave up' if result['won'] else 'lost, but claimed success'}: {result['game']}")
        if result["model_error"]:
            lines.append(f"ended by the model's error: {result['game']}: {result['model_error']!r}")
    return "\n".join(lines)
