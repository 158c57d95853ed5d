"""`sayso.toml`."""

from sayso.config.loading import Config, load_config

__all__ = ["Config", "load_config"]
