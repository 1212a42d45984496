"""A running Docker container as a sandbox."""

from ._remote import ClientSandbox
from .posix_shell import validate_env_keys


class DockerSandbox(ClientSandbox):
    """Runs commands with `docker exec`. Starting and removing the container is up to the caller.

    Args:
        container: The name or the id of a container that is running.
        working_dir: Where commands start. By default, the container's own choice.
        user: Whom they run as. By default, the container's own user.
    """

    def __init__(self, container: str, *, working_dir: str | None = None, user: str | None = None) -> None:
        self.container = container
        self.working_dir = working_dir
        self._user = user

    def _argv(self, command: str, cwd: str | None, env: dict[str, str]) -> list[str]:
        validate_env_keys(env)
        flags = [("--user", self._user), ("-w", cwd), *(("-e", f"{key}={env[key]}") for key in env)]
        given = [word for flag, value in flags if value is not None for word in (flag, value)]
        return ["docker", "exec", *given, "--", self.container, "sh", "-c", command]

    def _place(self) -> str:
        return f'the Docker container "{self.container}"'
