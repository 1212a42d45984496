"""Citations, and the search results that a model can cite."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict


class CitationsConfig(TypedDict):
    """Whether the model may cite a source."""

    enabled: bool


class DocumentCharLocation(TypedDict, total=False):
    """A range of characters in one of the request's documents."""

    documentIndex: int
    start: int
    end: int


class DocumentPageLocation(TypedDict, total=False):
    """A range of pages in one of the request's documents."""

    documentIndex: int
    start: int
    end: int


class DocumentChunkLocation(TypedDict, total=False):
    """A range of chunks in one of the request's documents."""

    documentIndex: int
    start: int
    end: int


class SearchResultLocation(TypedDict, total=False):
    """A range of blocks in one of the request's search results."""

    searchResultIndex: int
    start: int
    end: int


class WebLocation(TypedDict, total=False):
    """A web page."""

    url: str
    domain: str


DocumentCharLocationDict = dict[Literal["documentChar"], DocumentCharLocation]
DocumentPageLocationDict = dict[Literal["documentPage"], DocumentPageLocation]
DocumentChunkLocationDict = dict[Literal["documentChunk"], DocumentChunkLocation]
SearchResultLocationDict = dict[Literal["searchResultLocation"], SearchResultLocation]
WebLocationDict = dict[Literal["web"], WebLocation]
CitationLocation = (
    DocumentCharLocationDict
    | DocumentPageLocationDict
    | DocumentChunkLocationDict
    | SearchResultLocationDict
    | WebLocationDict
)


class CitationSourceContent(TypedDict, total=False):
    """What the source says."""

    text: str


class CitationGeneratedContent(TypedDict, total=False):
    """What the model wrote on the strength of its sources."""

    text: str


class Citation(TypedDict, total=False):
    """A quotation and where it comes from."""

    title: str
    source: str
    location: CitationLocation
    sourceContent: list[CitationSourceContent]


class CitationsContentBlock(TypedDict, total=False):
    """A stretch of the answer, with the citations behind it."""

    content: list[CitationGeneratedContent]
    citations: list[Citation]


class SearchResultContentBlock(TypedDict):
    """A passage: the smallest part of a search result that can be cited."""

    text: str


class SearchResultBlock(TypedDict):
    """Retrieved passages from one source."""

    source: str
    title: str
    content: list[SearchResultContentBlock]
    citations: NotRequired[CitationsConfig]
