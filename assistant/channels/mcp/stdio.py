"""`zapiski mcp`."""

from assistant.wiring import Runtime
from memory.sql.database import OWNER

_PATIENCE = 1.0  # seconds; a client kills a server that lingers, and the next start resumes the work


async def run(runtime: Runtime) -> None:
    """Until the client hangs up."""
    from assistant.channels.mcp.server import build

    await build(runtime, lambda request: OWNER).run_stdio_async()
    await runtime.user().reflecting.wait(seconds=_PATIENCE)
