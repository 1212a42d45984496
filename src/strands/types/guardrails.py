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
    """Which guardrail a request runs under."""

    guardrailIdentifier: str
    guardrailVersion: str
    streamProcessingMode: Literal["sync", "async"] | None
    trace: Literal["enabled", "disabled"]


class Topic(TypedDict):
    """A denied topic that came up."""

    name: str
    type: Literal["DENY"]
    action: _Blocked


class TopicPolicy(TypedDict):
    """Findings about topics."""

    topics: list[Topic]


class ContentFilter(TypedDict):
    """A kind of harmful content that was found."""

    type: Literal["INSULTS", "HATE", "SEXUAL", "VIOLENCE", "MISCONDUCT", "PROMPT_ATTACK"]
    confidence: Literal["NONE", "LOW", "MEDIUM", "HIGH"]
    action: _Blocked


class ContentPolicy(TypedDict):
    """Findings about harmful content."""

    filters: list[ContentFilter]


class CustomWord(TypedDict):
    """A hit on the guardrail's own word list."""

    match: str
    action: _Blocked


class ManagedWord(TypedDict):
    """A hit on a word list that Bedrock keeps."""

    match: str
    type: Literal["PROFANITY"]
    action: _Blocked


class WordPolicy(TypedDict):
    """Findings about words."""

    customWords: list[CustomWord]
    managedWordLists: list[ManagedWord]


class PIIEntity(TypedDict):
    """Personal data that was found."""

    match: str
    type: _PersonalData
    action: _MaskedOrBlocked


class Regex(TypedDict):
    """A hit on one of the guardrail's patterns."""

    name: str
    regex: str
    match: str
    action: _MaskedOrBlocked


class SensitiveInformationPolicy(TypedDict):
    """Findings about sensitive data."""

    piiEntities: list[PIIEntity]
    regexes: list[Regex]


class ContextualGroundingFilter(TypedDict):
    """An answer's score against its source or its question."""

    type: Literal["GROUNDING", "RELEVANCE"]
    score: float
    threshold: float
    action: Literal["BLOCKED", "NONE"]


class ContextualGroundingPolicy(TypedDict):
    """Findings about grounding."""

    filters: list[ContextualGroundingFilter]


class GuardrailAssessment(TypedDict):
    """Everything that one guardrail found."""

    topicPolicy: TopicPolicy
    contentPolicy: ContentPolicy
    wordPolicy: WordPolicy
    sensitiveInformationPolicy: SensitiveInformationPolicy
    contextualGroundingPolicy: ContextualGroundingPolicy


class GuardrailTrace(TypedDict):
    """Assessments of a call's input and output, by guardrail id."""

    inputAssessment: dict[str, GuardrailAssessment]
    outputAssessments: dict[str, list[GuardrailAssessment]]
    modelOutput: list[str]


class Trace(TypedDict):
    """The trace in a response's metadata."""

    guardrail: GuardrailTrace
