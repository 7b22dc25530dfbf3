"""A FastMCP server for the tests."""

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from pydantic import BaseModel

mcp = FastMCP("notes")


class Author(BaseModel):
    name: str


class Note(BaseModel):
    id: int
    author: Author


@mcp.tool
def note(id: int, author: Author) -> Note:
    """Make a note."""
    return Note(id=id, author=author)


@mcp.tool
def refuse() -> str:
    """Always fail."""
    raise ToolError("the notebook is full")
