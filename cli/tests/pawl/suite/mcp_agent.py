"""An agent for `pawl run` that books the pickup through the official MCP client."""

import asyncio
import json
import os
import sys

from mcp import Client


async def main(mode: str) -> None:
    async with Client(os.environ["PAWL_MCP_URL"], mode=mode) as client:
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        assert "book_pickup" in [tool.name for tool in (await client.list_tools()).tools]
        refused = await client.call_tool("book_pickup", {"contract": "R-1107", "date": "next Tuesday"})
        booked = await client.call_tool("book_pickup", {"contract": "R-1107", "date": "2026-12-01"})
        assert refused.is_error and not booked.is_error
    print(json.dumps({"content": "Your pickup is booked."}))


asyncio.run(main(sys.argv[1]))
