"""`[[webhooks]]`: who is told when a plan needs a person."""

from sayso.config.section import Section


class WebhookConfig(Section):
    url: str
