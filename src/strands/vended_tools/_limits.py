"""The check on a size limit given to a tool's factory."""


def check_limit(name: str, value: object) -> None:
    if type(value) is not int or value < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
