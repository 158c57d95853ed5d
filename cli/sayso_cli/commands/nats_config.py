"""`sayso nats-config`."""

from sayso_cli.options import DEFAULT_CONFIG, ConfigOption


def nats_config(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Print a NATS server configuration with a login for each service and user. It holds no password."""
    from sayso.config import load_config
    from sayso_cli.local.nats_permissions import server_configuration

    print(server_configuration(load_config(config)), end="")
