"""Play ALFWorld through Errand's agent step. Flags after -- go to Errand, and name the model."""

import argparse
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory

import games
import results
from errand import Errand, ErrandError, Json, serve

ACTIONS = ["go_to", "take", "put", "open", "close", "clean", "heat", "cool", "use", "examine", "inventory"]
# The game answers every mistake with "Nothing happens", so a model cannot find these out.
RULES = (
    "\n\nYou see and reach only what is at the place where you are. To find a thing, go_to one likely place"
    " after another, and open those that are closed. Then take it, and go_to the place where it is needed."
)


def plan(game: str, max_calls: int) -> Json:
    """Only the plan starts and judges the game. The agent has neither tool."""
    tools = [f"alfworld__{action}" for action in ACTIONS]
    return {
        "summary": f"Play {game}",
        "steps": [
            {"id": "room", "tool": "alfworld__start", "args": {"game": game}, "timeout": "10m", "on_error": "fail"},
            {
                "id": "play",
                "tool": "agent",
                "args": {"goal": "${{ room.text }}" + RULES, "tools": tools, "max_calls": max_calls},
                "within": [f"{tool}:**" for tool in tools],
                "on_error": "skip",
            },
            {"id": "verdict", "tool": "alfworld__verdict", "on_error": "fail"},
        ],
        "result": "${{ verdict.value.won }}",
    }


def play(errand: Errand, todo: list[str], file: Path, at_once: int, max_calls: int) -> None:
    pool = ThreadPoolExecutor(at_once)
    running = {pool.submit(errand.run, plan(game, max_calls)): game for game in todo}
    try:
        for done in as_completed(running):
            game = running[done]
            try:
                result = results.judge(game, done.result())
            except ErrandError as error:
                print(f"not played: {game}: {error}", file=sys.stderr)
            else:
                results.append(file, result)
                print(f"{'won' if result['won'] else 'lost'}: {game}", file=sys.stderr)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=Path, required=True, help="a folder or .tar.gz with game.tw-pddl files")
    parser.add_argument("--out", type=Path, required=True, help="the folder for results; use it again to resume")
    parser.add_argument("-n", type=positive, help="how many games (default all)")
    parser.add_argument("--at-once", type=positive, default=10, help="games at a time (default 10)")
    parser.add_argument("--max-calls", type=positive, default=50, help="actions in a game (default 50)")
    parser.add_argument("--errand", default="errand", help="the program (default errand, on PATH)")
    parser.add_argument("flags", nargs="*", help="for Errand, such as -- --model ollama/qwen3:8b")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    file = args.out / "trajectories.jsonl"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folder = games.unpacked(args.games, scratch / "games")
        chosen, played = games.find(folder)[: args.n], results.load(file)
        if not chosen:
            return f"there is no solvable game.tw-pddl in {args.games}"
        if todo := [game for game in chosen if game not in played]:
            script = Path(__file__).resolve().with_name("server.py")
            server = {"command": sys.executable, "args": [str(script), str(folder)], "per_task": True}
            with serve(args.errand, args.flags, {"alfworld": server}, scratch, args.out / "errand.log") as errand:
                play(errand, todo, file, args.at_once, args.max_calls)
    played = results.load(file)
    print(results.report([played[game] for game in chosen if game in played]))
    left = len(set(chosen) - set(played))
    return f"{left} games were not played; the same command tries them again" if left else None


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ErrandError, OSError, tarfile.TarError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("stopped; the same command goes on from here")
