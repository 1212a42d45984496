"""The MIME type of each media format."""

# Not the `mimetypes` module: its answers depend on the files of the machine.
_OFFICE = "application/vnd.openxmlformats-officedocument"
MIME_TYPES: dict[str, dict[str, str]] = {
    "image": {"jpg": "image/jpeg", **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp")}},
    "video": {
        **{name: f"video/{name}" for name in ("mp4", "mpeg", "webm")},
        "mpg": "video/mpeg",
        "mov": "video/quicktime",
        "mkv": "video/x-matroska",
        "flv": "video/x-flv",
        "wmv": "video/x-ms-wmv",
        "three_gp": "video/3gpp",
    },
    "document": {
        "txt": "text/plain",
        "md": "text/markdown",
        "csv": "text/csv",
        "html": "text/html",
        "pdf": "application/pdf",
        "doc": "application/msword",
        "xls": "application/vnd.ms-excel",
        "docx": f"{_OFFICE}.wordprocessingml.document",
        "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    },
}


def mime_type(kind: str, media_format: str) -> str:
    """Name the type of an "image", "video" or "document" block; an unknown format counts as plain bytes."""
    return MIME_TYPES.get(kind, {}).get(media_format.lower(), "application/octet-stream")
