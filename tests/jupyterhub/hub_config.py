"""A real Hub in one process. Its proxy and the users' notebook servers are stand-ins."""

import asyncio
import os

from jupyterhub.proxy import Proxy
from jupyterhub.spawner import Spawner

ADDRESS = f"http://127.0.0.1:{os.environ['HUB_PORT']}"


class RouteTable(Proxy):
    should_start = False

    def __init__(self, **settings):
        super().__init__(**settings)
        self.routes = {}

    async def add_route(self, routespec, target, data):
        self.routes[routespec] = {"routespec": routespec, "target": target, "data": data}

    async def delete_route(self, routespec):
        self.routes.pop(routespec, None)

    async def get_all_routes(self):
        return dict(self.routes)


class StandIn(Spawner):
    running = False

    async def start(self):
        await asyncio.sleep(float(os.environ["HUB_START_SECONDS"]))
        if self.user.name == "broken":
            raise RuntimeError("image pull failed")
        self.running = True
        # The Hub waits until something answers at a server's address, and its own will do.
        return ADDRESS

    async def poll(self):
        return None if self.running else 0

    async def stop(self, now=False):
        self.running = False


c = get_config()  # noqa: F821
c.JupyterHub.proxy_class = RouteTable
c.JupyterHub.spawner_class = StandIn
c.JupyterHub.bind_url = c.JupyterHub.hub_bind_url = ADDRESS
# A start is answered with 202 at once.
c.JupyterHub.tornado_settings = {"slow_spawn_timeout": 0}
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.allow_named_servers = True
c.JupyterHub.db_url = "sqlite:///:memory:"
c.JupyterHub.cookie_secret = os.urandom(32)
c.JupyterHub.api_tokens = {os.environ["HUB_TOKEN"]: "ops"}
c.JupyterHub.log_level = "WARN"
c.Authenticator.allow_all = True
c.Authenticator.admin_users = {"ops"}
