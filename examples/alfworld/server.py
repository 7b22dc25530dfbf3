"""ALFWorld's actions as MCP tools. A process holds one game, so Errand must start it with per_task."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError

if TYPE_CHECKING:
    from game import Game

Thing = Annotated[str, "a name and number, such as apple 1"]
Place = Annotated[str, "a name and number, such as shelf 2"]

mcp = FastMCP("alfworld")
# Text alone: a copy as structured content would double every observation in the prompt.
action = mcp.tool(output_schema=None)
_game: "Game | None" = None


def current() -> "Game":
    if _game is None:
        raise ToolError("no game has been started; call start first")
    return _game


@action
def start(game: Annotated[str, "the path of a game.tw-pddl, from the games' folder"]) -> str:
    """Start a game, and describe the room and the task."""
    from game import Game  # the engine takes a second to load, and listing the tools needs none

    global _game
    folder = Path(sys.argv[1]).resolve()
    file = (folder / game).resolve()
    if not file.is_relative_to(folder) or not file.is_file():
        raise ToolError(f"there is no game {game} in {folder}")
    _game = Game(file)
    return _game.intro


@mcp.tool
def verdict() -> dict[str, bool]:
    """Say whether the game has been won."""
    return {"won": current().won}


@action
def go_to(place: Place) -> str:
    """Go to a place and see what is there. You must be at a place to use it."""
    return current().act(f"go to {place}")


@action
def take(thing: Thing, place: Place) -> str:
    """Take a thing from a place. You can hold one thing at a time."""
    return current().act(f"take {thing} from {place}")


@action
def put(thing: Thing, place: Place) -> str:
    """Put the thing that you hold in or on a place."""
    return current().act(current().placing.format(thing, place))


@mcp.tool(name="open", output_schema=None)
def open_place(place: Place) -> str:
    """Open a closed place and see what is in it."""
    return current().act(f"open {place}")


@action
def close(place: Place) -> str:
    """Close an open place."""
    return current().act(f"close {place}")


@action
def clean(thing: Thing, place: Place) -> str:
    """Clean the thing that you hold, at a sinkbasin."""
    return current().act(f"clean {thing} with {place}")


@action
def heat(thing: Thing, place: Place) -> str:
    """Heat the thing that you hold, at a microwave."""
    return current().act(f"heat {thing} with {place}")


@action
def cool(thing: Thing, place: Place) -> str:
    """Cool the thing that you hold, at a fridge."""
    return current().act(f"cool {thing} with {place}")


@action
def use(thing: Thing) -> str:
    """Switch on a lamp where you are, to look at the thing that you hold."""
    return current().act(f"use {thing}")


@action
def examine(thing: Thing) -> str:
    """Look closely at a thing or a place."""
    return current().act(f"examine {thing}")


@action
def inventory() -> str:
    """See what you hold."""
    return current().act("inventory")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: server.py GAMES_FOLDER")
    mcp.run(show_banner=False)
