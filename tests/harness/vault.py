"""A real Vault on loopback, in memory, filled from a list of calls."""

import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import httpx

from tests.harness.processes import Process, eventually, free_port
from tests.harness.products import Product, installed, tasks_of


class Vault(Product):
    name = "vault"

    def __init__(self, root):
        port, self.token = free_port(), secrets.token_hex(12)
        super().__init__(f"http://127.0.0.1:{port}/v1", {"X-Vault-Token": self.token})
        self.spec = root / "openapi.json"
        command = [_binary(), "server", "-dev", "-dev-no-kv", "-dev-no-store-token", "-log-level=warn"]
        env = {
            "VAULT_DEV_LISTEN_ADDRESS": f"127.0.0.1:{port}",
            "VAULT_DEV_ROOT_TOKEN_ID": self.token,
            "CHECKPOINT_DISABLE": "1",
            "HOME": str(root),
        }
        self.process = Process(command, root / "vault.log", port, env)

    def reset(self):
        """A new server with the world in it. The address and the token stay, and the saved ids change."""
        self.process.kill()
        self.process.start().wait()
        eventually(self._unsealed, what="Vault unsealed")
        self.fill()
        # The document lists only what is mounted.
        if not self.spec.exists():
            self.spec.write_bytes(self.client.get("/sys/internal/specs/openapi").raise_for_status().content)

    def call(self, step):
        # A versioned store refuses calls for a moment after it is mounted.
        if step["path"].startswith("/secret/"):
            eventually(lambda: self.client.get("/secret/config").is_success, what="secret/ ready")
        return super().call(step)

    def _unsealed(self):
        try:
            return self.client.get("/auth/token/lookup-self").is_success
        except httpx.TransportError:
            return False


def tasks():
    return tasks_of("vault")


@contextmanager
def running_vault(root):
    root.mkdir(parents=True, exist_ok=True)
    vault = Vault(root)
    try:
        vault.reset()
        yield vault
    finally:
        vault.client.close()
        vault.process.kill()


def _binary():
    return shutil.which("vault") or installed("vault", _install) / "bin" / "vault"


def _install(folder):
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "sayso_cli.local.conda", "vault >=2", folder, scratch]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
