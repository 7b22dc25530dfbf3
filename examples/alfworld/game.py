"""One game of ALFWorld, on its own engine."""

from pathlib import Path

import textworld
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler


class Game:
    def __init__(self, file: Path) -> None:
        self._env = textworld.start(str(file), textworld.EnvInfos(won=True), wrappers=[AlfredDemangler()])
        self.intro: str = self._env.reset().feedback.removeprefix("-= Welcome to TextWorld, ALFRED! =-").strip()
        self.won = False
        # Game files bring their own grammar, and later ones renamed this command.
        self.placing = "move {} to {}" if "move {o} to {r}" in file.read_text() else "put {} in/on {}"

    def act(self, command: str) -> str:
        """Return what the player sees. It never says whether the game is won, so a model's claim is its own."""
        state, _, _ = self._env.step(command)
        # An episode ends at its goal, so a later move cannot take the win back.
        self.won = self.won or bool(state["won"])
        return str(state.feedback).strip()
