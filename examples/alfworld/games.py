"""Find the games to play."""

import json
import tarfile
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path


def unpacked(games: Path, scratch: Path) -> Path:
    """Return a folder with the games of a folder or a .tar.gz."""
    if games.is_dir():
        return games.resolve()
    with tarfile.open(games) as archive:
        archive.extractall(scratch, filter="data")
    return scratch


def task_type(game: str) -> str:
    """Read it from a path such as pick_and_place_simple-Mug-None-Desk-308/trial_1/game.tw-pddl."""
    return Path(game).parent.parent.name.split("-")[0]


def find(folder: Path) -> list[str]:
    """List the games that ALFWorld itself plays. The task types take turns, so any first few are a fair mix."""
    by_type: dict[str, list[str]] = defaultdict(list)
    for file in sorted(folder.rglob("game.tw-pddl")):
        game = file.relative_to(folder).as_posix()
        if "movable" not in game and "Sliced" not in game and json.loads(file.read_text()).get("solvable"):
            by_type[task_type(game)].append(game)
    return [game for turn in zip_longest(*by_type.values()) for game in turn if game]
