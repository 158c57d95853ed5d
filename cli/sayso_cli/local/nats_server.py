"""A private nats-server: on loopback, with a login for everyone, and with its store in the data directory."""

import shutil
from functools import partial

from sayso.config import Config
from sayso_cli.local.binaries import locate
from sayso_cli.local.data_dir import DataDir
from sayso_cli.local.nats_permissions import Login, logins, server_configuration, service_login, user_logins
from sayso_cli.local.processes import Child, become
from sayso_cli.local.services import LOOPBACK, Service


class NatsServer:
    def __init__(self, data: DataDir, port: int, config: Config) -> None:
        self.port = port
        self._config = config
        self._passwords = data.passwords([login.variable for login in logins(config)])
        settings = data.write("nats.conf", server_configuration(config, shutil.disk_usage(data.path).total))
        arguments = ["--config", str(settings), "--store_dir", str(data.folder("nats"))]
        arguments += ["--addr", LOOPBACK, "--port", str(port)]
        main = partial(become, locate("nats-server"), arguments, self._passwords)
        self.child = Child("nats-server", main, data.log("nats-server"))

    def service_url(self, service: Service) -> str:
        return self._url(service_login(service))

    def client_urls(self) -> dict[str, str]:
        """Each user's URL, under a name such as NATS_URL_ADA."""
        clients = user_logins(self._config).values()
        return {login.variable.replace("PASSWORD_USER", "URL", 1): self._url(login) for login in clients}

    def _url(self, login: Login) -> str:
        return f"nats://{login.name}:{self._passwords[login.variable]}@{LOOPBACK}:{self.port}"
