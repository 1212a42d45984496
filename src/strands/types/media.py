"""Images, audio, video and documents, given as bytes or by where they are stored."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from typing_extensions import NotRequired, Required, TypedDict

from .citations import CitationsConfig

ImageFormat = Literal["png", "jpeg", "gif", "webp"]
ImageDetail = Literal["low", "high", "auto"]
AudioFormat = Literal[
    "mp3", "opus", "wav", "aac", "flac", "mp4", "ogg", "mkv", "mka", "x-aac", "m4a", "mpeg", "mpga", "pcm", "webm"
]
VideoFormat = Literal["flv", "mkv", "mov", "mpeg", "mpg", "mp4", "three_gp", "webm", "wmv"]
DocumentFormat = Literal["pdf", "csv", "doc", "docx", "xls", "xlsx", "html", "txt", "md"]


class Location(TypedDict, total=False):
    """Where a provider can fetch media.

    Attributes:
        type: The kind of store, such as "s3".
    """

    type: Required[str]


class S3Location(Location, total=False):
    """An object in S3.

    Attributes:
        type: Always "s3".
        uri: The object, as `s3://bucket/key`.
        bucketOwner: The id of the AWS account, for a bucket in another one.
    """

    type: Literal["s3"]  # type: ignore[misc]
    uri: Required[str]
    bucketOwner: str


SourceLocation: TypeAlias = Location | S3Location


class ImageSource(TypedDict, total=False):
    """An image's bytes, or its location.

    Attributes:
        bytes: The raw content of the file, not encoded in base64.
        location: Where the provider fetches it, in place of `bytes`. Not every provider can.
    """

    bytes: bytes
    location: SourceLocation


class ImageContent(TypedDict):
    """An image.

    Attributes:
        format: The file type, which has to match the content.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
        detail: How closely to look, for the providers that scale images. "low" costs fewer tokens.
    """

    format: ImageFormat
    source: ImageSource
    detail: NotRequired[ImageDetail]


class AudioSource(TypedDict, total=False):
    """A recording's bytes, or its location.

    Attributes:
        bytes: The raw content of the file, not encoded in base64.
        location: Where the provider fetches it, in place of `bytes`. Not every provider can.
    """

    bytes: bytes
    location: SourceLocation


class AudioContent(TypedDict):
    """A recording.

    Attributes:
        format: The file type, which has to match the content.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
    """

    format: AudioFormat
    source: AudioSource


class VideoSource(TypedDict, total=False):
    """A video's bytes, or its location.

    Attributes:
        bytes: The raw content of the file, not encoded in base64.
        location: Where the provider fetches it, in place of `bytes`. Not every provider can.
    """

    bytes: bytes
    location: SourceLocation


class VideoContent(TypedDict):
    """A video.

    Attributes:
        format: The file type, which has to match the content.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
    """

    format: VideoFormat
    source: VideoSource


class DocumentSource(TypedDict, total=False):
    """A document's bytes, or its location.

    Attributes:
        bytes: The raw content of the file, not encoded in base64.
        location: Where the provider fetches it, in place of `bytes`. Not every provider can.
    """

    bytes: bytes
    location: SourceLocation


class DocumentContent(TypedDict, total=False):
    """A document.

    Attributes:
        format: The file type, which has to match the content.
        name: The title by which the model refers to it.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
        citations: Whether the model may cite it.
        context: Tells the model how to read it, and is never cited.
    """

    format: DocumentFormat
    name: str
    source: DocumentSource
    citations: CitationsConfig | None
    context: str | None


class _ImageBlockData(TypedDict):
    image: ImageContent


class _AudioBlockData(TypedDict):
    audio: AudioContent


@dataclass
class ImageBlock:
    """An image as an object, for APIs that tell inputs apart by class.

    Attributes:
        format: The file type, which has to match the content.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
        detail: How closely to look, for the providers that scale images. "low" costs fewer tokens.
    """

    format: ImageFormat
    source: ImageSource
    detail: ImageDetail | None = None

    def to_dict(self) -> _ImageBlockData:
        """Give the content block that holds this image."""
        if self.detail is None:
            return {"image": ImageContent(format=self.format, source=self.source)}
        return {"image": ImageContent(format=self.format, source=self.source, detail=self.detail)}


@dataclass
class AudioBlock:
    """A recording as an object, for APIs that tell inputs apart by class.

    Attributes:
        format: The file type, which has to match the content.
        source: The content, as `{"bytes": ...}` or `{"location": ...}`.
    """

    format: AudioFormat
    source: AudioSource

    def to_dict(self) -> _AudioBlockData:
        """Give the content block that holds this recording."""
        return {"audio": AudioContent(format=self.format, source=self.source)}
