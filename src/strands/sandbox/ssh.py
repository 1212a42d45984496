"""Another machine as a sandbox."""

import re

from ._remote import ClientSandbox
from .posix_shell import build_shell_env_prefix, in_directory

# Options that tune the connection. Others can run local programs, load files or open tunnels.
_HARMLESS_OPTIONS = {
    "where to connect": "HostName Port User AddressFamily BindAddress BindInterface",
    "name lookup": "CanonicalizeHostname CanonicalDomains CanonicalizeMaxDots CanonicalizeFallbackLocal "
    "CanonicalizePermittedCNAMEs",
    "timing": "ConnectTimeout ConnectionAttempts ServerAliveInterval ServerAliveCountMax TCPKeepAlive",
    "logging in": "PreferredAuthentications PubkeyAuthentication PubkeyAcceptedAlgorithms IdentitiesOnly "
    "PasswordAuthentication NumberOfPasswordPrompts KbdInteractiveAuthentication",
    "host keys": "HostKeyAlgorithms CheckHostIP UpdateHostKeys VerifyHostKeyDNS",
    "transport": "Ciphers MACs KexAlgorithms RekeyLimit Compression IPQoS LogLevel",
}


class SshSandbox(ClientSandbox):
    """Runs each command over a new `ssh` connection. Nothing prompts, so logging in needs a key.

    Args:
        host: The destination as `ssh` takes it, such as "deploy@build.example.com".
        working_dir: The directory on that machine in which commands start.
        identity_file: The private key. By default `ssh` looks for one.
        port: Where the SSH server listens.
        ssh_options: Values for `-o`, such as "ConnectTimeout=5".
        allow_unknown_hosts: Turn the check of the host's key off. By default a key is accepted when first seen, and
            must not change.
        allow_unsafe_ssh_options: Also take options that do more than tune the connection, such as "ProxyCommand".

    Raises:
        ValueError: An option is unsafe, and that was not allowed.
    """

    working_dir: str

    def __init__(
        self,
        host: str,
        *,
        working_dir: str,
        identity_file: str | None = None,
        port: int = 22,
        ssh_options: list[str] | None = None,
        allow_unknown_hosts: bool = False,
        allow_unsafe_ssh_options: bool = False,
    ) -> None:
        if not allow_unsafe_ssh_options:
            _refuse_unsafe(ssh_options or [])
        self.host = host
        self.working_dir = working_dir
        # ssh keeps the first value of an option: the caller's may change the log level, but not the two before.
        host_keys = "no" if allow_unknown_hosts else "accept-new"
        options = [f"StrictHostKeyChecking={host_keys}", "BatchMode=yes", *(ssh_options or []), "LogLevel=ERROR"]
        self._flags = ["-p", str(port), *(word for option in options for word in ("-o", option))]
        if identity_file is not None:
            self._flags += ["-i", identity_file]

    def _argv(self, command: str, cwd: str | None, env: dict[str, str]) -> list[str]:
        return ["ssh", *self._flags, "--", self.host, in_directory(cwd, build_shell_env_prefix(env) + command)]

    def _place(self) -> str:
        return f'the remote host "{self.host}"'


def _refuse_unsafe(options: list[str]) -> None:
    harmless = " ".join(_HARMLESS_OPTIONS.values()).lower().split()
    for option in options:
        name = re.split(r"[\s=]", option.strip())[0]
        if name.lower() not in harmless:
            raise ValueError(
                f'SSH option "{name}" is not allowed, as it may do more than tune the connection; '
                "if you trust it, pass allow_unsafe_ssh_options=True"
            )
