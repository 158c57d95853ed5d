"""The libraries that Sayso is compared with. Each has `async def connect(store_url, http, sink_url) -> Cycle`."""
