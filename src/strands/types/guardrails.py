"""The settings and traces of Bedrock guardrails."""

from typing import Literal

from typing_extensions import TypedDict

_Blocked = Literal["BLOCKED"]
_MaskedOrBlocked = Literal["ANONYMIZED", "BLOCKED"]
# fmt: off
_PersonalData = Literal[
    "ADDRESS", "AGE", "EMAIL", "NAME", "PASSWORD", "PHONE", "USERNAME",
    "DRIVER_ID", "LICENSE_PLATE", "VEHICLE_IDENTIFICATION_NUMBER",
    "CREDIT_DEBIT_CARD_CVV", "CREDIT_DEBIT_CARD_EXPIRY", "CREDIT_DEBIT_CARD_NUMBER",
    "INTERNATIONAL_BANK_ACCOUNT_NUMBER", "PIN", "SWIFT_CODE",
    "AWS_ACCESS_KEY", "AWS_SECRET_KEY", "IP_ADDRESS", "MAC_ADDRESS", "URL",
    "CA_HEALTH_NUMBER", "CA_SOCIAL_INSURANCE_NUMBER",
    "UK_NATIONAL_HEALTH_SERVICE_NUMBER", "UK_NATIONAL_INSURANCE_NUMBER", "UK_UNIQUE_TAXPAYER_REFERENCE_NUMBER",
    "US_BANK_ACCOUNT_NUMBER", "US_BANK_ROUTING_NUMBER", "US_INDIVIDUAL_TAX_IDENTIFICATION_NUMBER",
    "US_PASSPORT_NUMBER", "US_SOCIAL_SECURITY_NUMBER",
]
# fmt: on


class GuardrailConfig(TypedDict, total=False):
    """Which guardrail a request runs under.

    Attributes:
        guardrailIdentifier: The guardrail's id or ARN.
        guardrailVersion: A version number, or "DRAFT".
        streamProcessingMode: "sync" holds each chunk back until it is assessed. "async" sends it at once.
        trace: Whether the response tells what the guardrail found.
    """

    guardrailIdentifier: str
    guardrailVersion: str
    streamProcessingMode: Literal["sync", "async"] | None
    trace: Literal["enabled", "disabled"]


class Topic(TypedDict):
    """A denied topic that came up.

    Attributes:
        name: The topic's name in the guardrail.
        type: Always "DENY", since a guardrail lists only forbidden topics.
        action: What the guardrail did about it.
    """

    name: str
    type: Literal["DENY"]
    action: _Blocked


class TopicPolicy(TypedDict):
    """Findings about topics.

    Attributes:
        topics: Each denied topic that came up.
    """

    topics: list[Topic]


class ContentFilter(TypedDict):
    """A kind of harmful content that was found.

    Attributes:
        type: The category of harm.
        confidence: How sure the guardrail is that the content belongs to it.
        action: What the guardrail did about it.
    """

    type: Literal["INSULTS", "HATE", "SEXUAL", "VIOLENCE", "MISCONDUCT", "PROMPT_ATTACK"]
    confidence: Literal["NONE", "LOW", "MEDIUM", "HIGH"]
    action: _Blocked


class ContentPolicy(TypedDict):
    """Findings about harmful content.

    Attributes:
        filters: One entry for each category that was found.
    """

    filters: list[ContentFilter]


class CustomWord(TypedDict):
    """A hit on the guardrail's own word list.

    Attributes:
        match: The text that set it off.
        action: What the guardrail did about it.
    """

    match: str
    action: _Blocked


class ManagedWord(TypedDict):
    """A hit on a word list that Bedrock keeps.

    Attributes:
        match: The text that set it off.
        type: Which of Bedrock's lists has the word.
        action: What the guardrail did about it.
    """

    match: str
    type: Literal["PROFANITY"]
    action: _Blocked


class WordPolicy(TypedDict):
    """Findings about words.

    Attributes:
        customWords: Hits on the words that you listed.
        managedWordLists: Hits on the lists that Bedrock keeps.
    """

    customWords: list[CustomWord]
    managedWordLists: list[ManagedWord]


class PIIEntity(TypedDict):
    """Personal data that was found.

    Attributes:
        match: The text that set it off.
        type: What kind of data it is, such as "EMAIL".
        action: Whether the data was masked, or the whole content was blocked.
    """

    match: str
    type: _PersonalData
    action: _MaskedOrBlocked


class Regex(TypedDict):
    """A hit on one of the guardrail's patterns.

    Attributes:
        name: The pattern's name in the guardrail.
        regex: The regular expression itself.
        match: The text that set it off.
        action: Whether the match was masked, or the whole content was blocked.
    """

    name: str
    regex: str
    match: str
    action: _MaskedOrBlocked


class SensitiveInformationPolicy(TypedDict):
    """Findings about sensitive data.

    Attributes:
        piiEntities: Personal data of the kinds that Bedrock knows.
        regexes: Hits on the patterns that you wrote.
    """

    piiEntities: list[PIIEntity]
    regexes: list[Regex]


class ContextualGroundingFilter(TypedDict):
    """An answer's score against its source or its question.

    Attributes:
        type: "GROUNDING" compares the answer with the source, and "RELEVANCE" with the question.
        score: How well it did, from 0 to 1.
        threshold: The least score that passes.
        action: What the guardrail did about it.
    """

    type: Literal["GROUNDING", "RELEVANCE"]
    score: float
    threshold: float
    action: Literal["BLOCKED", "NONE"]


class ContextualGroundingPolicy(TypedDict):
    """Findings about grounding.

    Attributes:
        filters: One entry for each check that ran.
    """

    filters: list[ContextualGroundingFilter]


class GuardrailAssessment(TypedDict):
    """Everything that one guardrail found.

    Attributes:
        topicPolicy: The denied topics that came up.
        contentPolicy: Harmful content, such as insults or a prompt attack.
        wordPolicy: Listed words that were used.
        sensitiveInformationPolicy: Personal data, and hits on patterns.
        contextualGroundingPolicy: How well the answer fits its source and its question.
    """

    topicPolicy: TopicPolicy
    contentPolicy: ContentPolicy
    wordPolicy: WordPolicy
    sensitiveInformationPolicy: SensitiveInformationPolicy
    contextualGroundingPolicy: ContextualGroundingPolicy


class GuardrailTrace(TypedDict):
    """Assessments of a call's input and output, by guardrail id.

    Attributes:
        inputAssessment: What each guardrail found in the request.
        outputAssessments: What each found in the reply, which may be assessed in several parts.
        modelOutput: What the model wrote before the guardrail stepped in.
    """

    inputAssessment: dict[str, GuardrailAssessment]
    outputAssessments: dict[str, list[GuardrailAssessment]]
    modelOutput: list[str]


class Trace(TypedDict):
    """The trace in a response's metadata.

    Attributes:
        guardrail: The findings, if the request turned the trace on.
    """

    guardrail: GuardrailTrace
