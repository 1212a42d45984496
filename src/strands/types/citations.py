"""Citations, and the search results that a model can cite."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict


class CitationsConfig(TypedDict):
    """Whether the model may cite a source.

    Attributes:
        enabled: True has the model back its answer with passages of this source.
    """

    enabled: bool


class DocumentCharLocation(TypedDict, total=False):
    """A range of characters in one of the request's documents.

    Attributes:
        documentIndex: Which document of the request, counted from 0.
        start: The offset in the text at which the passage begins.
        end: The offset at which it ends.
    """

    documentIndex: int
    start: int
    end: int


class DocumentPageLocation(TypedDict, total=False):
    """A range of pages in one of the request's documents.

    Attributes:
        documentIndex: Which document of the request, counted from 0.
        start: The number of the page on which the passage begins.
        end: The page number that closes the range, as the provider counts it.
    """

    documentIndex: int
    start: int
    end: int


class DocumentChunkLocation(TypedDict, total=False):
    """A range of chunks in one of the request's documents.

    Attributes:
        documentIndex: Which document of the request, counted from 0.
        start: The index of the chunk in which the passage begins.
        end: The chunk index that closes the range, as the provider counts it.
    """

    documentIndex: int
    start: int
    end: int


class SearchResultLocation(TypedDict, total=False):
    """A range of blocks in one of the request's search results.

    Attributes:
        searchResultIndex: Which search result of the request, counted from 0.
        start: The index in its `content` at which the passage begins.
        end: The index that closes the range, as the provider counts it.
    """

    searchResultIndex: int
    start: int
    end: int


class WebLocation(TypedDict, total=False):
    """A web page.

    Attributes:
        url: The full address of the cited page.
        domain: The site that it is on, such as "example.com".
    """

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
    """What the source says.

    Attributes:
        text: The quoted passage.
    """

    text: str


class CitationGeneratedContent(TypedDict, total=False):
    """What the model wrote on the strength of its sources.

    Attributes:
        text: A part of the answer, which `str(result)` includes.
    """

    text: str


class Citation(TypedDict, total=False):
    """A quotation and where it comes from.

    Attributes:
        title: The name under which the source is shown.
        source: Where the source is found, such as a URL.
        location: The place in the source, under a key that names the kind of place.
        sourceContent: The passages that are quoted.
    """

    title: str
    source: str
    location: CitationLocation
    sourceContent: list[CitationSourceContent]


class CitationsContentBlock(TypedDict, total=False):
    """A stretch of the answer, with the citations behind it.

    Attributes:
        content: The model's own words.
        citations: The sources that support those words.
    """

    content: list[CitationGeneratedContent]
    citations: list[Citation]


class SearchResultContentBlock(TypedDict):
    """A passage: the smallest part of a search result that can be cited.

    Attributes:
        text: The passage, which the model quotes whole.
    """

    text: str


class SearchResultBlock(TypedDict):
    """Retrieved passages from one source.

    Attributes:
        source: Where the source is found, such as a URL.
        title: The name under which the source is shown.
        content: The passages, each of which can be cited by itself.
        citations: Whether the model may cite them.
    """

    source: str
    title: str
    content: list[SearchResultContentBlock]
    citations: NotRequired[CitationsConfig]
