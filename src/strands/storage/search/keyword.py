"""Search with no index: count the query's words in each entry."""

import asyncio
import logging
import posixpath
import re
from typing import Any, Literal

from ..storage import Storage, StorageSearchResult

logger = logging.getLogger(__name__)

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        the a an this that these those some any each such
        i me my we us our you your he him his she her it its they them their
        am is are was were be been being do does did have has had can could will would should
        what which who whom whose when where why how there here
        and or but if so than then as also just very too not no
        of to in on at by for from with about into s t
        """,
    )
)

_READERS = 8

# Applied in turn, each to what the one before left. A stem need not be a word: it only has to be shared.
_STEM_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<![sui])s$", ""),  # models, but not class, status or this
        (r"^(?=.{3,}(?:ing|ed)$)(.*[aeiouy].*?)(?:ing|(?<!e)ed)$", r"\1"),  # calling, but not string or speed
        (r"(?<=..)([bdgmnprt])\1$", r"\1"),  # stopp(ed)
        (r"(?:(?<=....)|(?<=x))e$", ""),  # cache meets cach(ed), and boxe(s) meets box
        (r"(?<=[^aeiou])y$", "i"),  # city meets citi(es)
    )
]


def tokenize(text: str) -> set[str]:
    """Give the text's distinct words, in lower case.

    Args:
        text: A word in it is a run of letters, digits and underscores, in any alphabet.
    """
    return set(re.findall(r"\w+", text.lower()))


def stem(token: str) -> str:
    """Cut the English ending off a lower-case word. Identifiers and words of other alphabets stay whole.

    Args:
        token: One word from `tokenize`. One of up to three letters stays whole.
    """
    if len(token) > 3 and token.isascii() and token.isalpha():
        for pattern, replacement in _STEM_RULES:
            token = pattern.sub(replacement, token)
    return token


def token_overlap_score(query_tokens: set[str], content: str) -> int:
    """Count the query's distinct stems that the content shares.

    Args:
        query_tokens: The query's words, from `tokenize`.
        content: The text to score. Repeating a word in it adds nothing.
    """
    wanted = set(map(stem, query_tokens))
    starts = {word[:2] for word in wanted}  # Stemming keeps the first letters, so most words need none.
    return len(wanted.intersection(stem(word) for word in tokenize(content) if word[:2] in starts))


class KeywordSearchStrategy:
    """Reads every entry, and scores it by the query's words in its key and text. Works on any storage."""

    requires_host_fs: Literal[False] = False

    async def index(self, storage: Storage, key: str, data: bytes, **kwargs: Any) -> None:
        """Do nothing, since there is no index.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            key: The entry's key within that storage.
            data: The value that has just been stored.
            **kwargs: Accepted, and not used.
        """

    async def search(self, storage: Storage, query: str, **kwargs: Any) -> list[StorageSearchResult]:
        """Give the entries that share a word with the query, best first and then by key.

        Args:
            storage: The storage that holds the entries. One strategy may serve several.
            query: What to look for, in plain words.
            **kwargs: Accepted, and not used.
        """
        words = tokenize(query) - STOP_WORDS
        if not words:
            return []
        unread = iter(await storage.list(""))
        hits: list[StorageSearchResult] = []

        async def reader() -> None:
            for key in unread:
                try:
                    data = await storage.read(key)
                except Exception as error:
                    logger.warning("The search leaves out %r, which cannot be read: %s", key, error)
                    continue
                if data is None:
                    continue
                text = f"{posixpath.splitext(key)[0]} {data.decode(errors='replace')}"
                if score := token_overlap_score(words, text):
                    hits.append(StorageSearchResult(key, score, data))

        await asyncio.gather(*(reader() for _ in range(_READERS)))
        return sorted(hits, key=lambda hit: (-hit.score, hit.key))
