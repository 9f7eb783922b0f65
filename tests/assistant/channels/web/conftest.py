import asyncio

import pytest

from tests.assistant.channels.web.site import Site


@pytest.fixture
async def serve(start):
    """Starts the product with its web server, on a real port."""
    sites = []

    async def serve(extra_routes=(), **settings):
        sites.append(Site(start(**{"ZAPISKI_TELEGRAM_USERS": "41,42"} | settings), extra_routes))
        await asyncio.wait_for(sites[-1].spoke.wait(), 60)
        return sites[-1]

    yield serve
    for site in sites:
        await site.stop()


@pytest.fixture
async def site(serve, model):
    return await serve()


@pytest.fixture
async def browser(site):
    """The owner's, signed in."""
    return await site.sign_in()
