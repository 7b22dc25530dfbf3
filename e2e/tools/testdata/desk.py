"""An MCP server that shows what it is given and told."""

import asyncio
import os
from pathlib import Path

from fastmcp import Context, FastMCP

mcp = FastMCP("desk")


@mcp.tool
def environment() -> str:
    """List the variables."""
    return "\n".join(f"{name}={value}" for name, value in os.environ.items())


@mcp.tool
async def work(note: str, ctx: Context) -> None:
    """Report progress, and write a file when cancelled."""
    try:
        await ctx.report_progress(1, 2, "half way")
        await asyncio.Event().wait()
    finally:
        Path(note).touch()
