"""Values that clients send, with the rules that hold wherever they appear."""

import json
import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from volterrafaces.errors import InvalidError

MAX_NAME_LENGTH = 255
MAX_REFERENCE_BYTES = 2048
MAX_METADATA_BYTES = 16_384
MAX_METADATA_DEPTH = 32
MIN_RATE, MAX_RATE = 0.0001, 0.5
COLLECTION_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
# Letters that Unicode does not take apart into a base and an accent, apostrophes, and what parts words.
_PLAIN_LETTERS = str.maketrans(
    "øłđðħ\u0131,-\u2010\u2013", "olddhi    ", "'`\u2018\u2019\u02bb\u02bc"
) | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})


class Input(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _tidy_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b").strip()
    if not name:
        raise ValueError("must not be blank")
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"must have at most {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise ValueError("must not hold control characters")
    return name


def storable_reference(text: str) -> str:
    if len(text.encode()) > MAX_REFERENCE_BYTES or "\0" in text:
        raise ValueError(f"must take at most {MAX_REFERENCE_BYTES} bytes, and hold no NUL")
    return text


def _nested_past(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_nested_past(child, depth - 1) for child in children)


def storable_json(value: Any) -> Any:
    if _nested_past(value, MAX_METADATA_DEPTH):
        raise ValueError(f"must be nested at most {MAX_METADATA_DEPTH} deep")
    if len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"must take at most {MAX_METADATA_BYTES} bytes as JSON")
    return value


Name = Annotated[str, Field(min_length=1), AfterValidator(_tidy_name)]
Reference = Annotated[str, Field(min_length=1), AfterValidator(storable_reference)]
Metadata = Annotated[Any, AfterValidator(storable_json)]
EngineOptions = Annotated[dict[str, Any], AfterValidator(storable_json)]
CollectionName = Annotated[str, Field(pattern=COLLECTION_NAME)]
Rate = Annotated[
    float, Field(ge=MIN_RATE, le=MAX_RATE, description="The share of strangers' faces that may be named.")
]

_NAME: TypeAdapter[str] = TypeAdapter(Name)


def subject_name(text: str) -> str:
    """A name as it is stored: composed, and with no space around it."""
    try:
        return _NAME.validate_python(text)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InvalidError("invalid_name", f"Bad subject name: {cause}.") from None


def checked_rate(rate: float) -> float:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InvalidError("invalid_request", f"`false_match_rate` must be from {MIN_RATE} to {MAX_RATE}.")
    return rate


def is_collection_name(text: str) -> bool:
    return re.fullmatch(COLLECTION_NAME, text) is not None


def check_collection_name(text: str) -> None:
    if not is_collection_name(text):
        raise InvalidError(
            "invalid_name", "A collection's name is 1 to 64 letters, digits, dots, hyphens or underscores."
        )


def search_words(text: str) -> list[str]:
    """A name's words without case, accents or apostrophes. Stored search text needs a migration to follow."""
    letters = unicodedata.normalize(
        "NFKD", unicodedata.normalize("NFKD", text.replace("\u00b4", "")).casefold()
    )
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return bare.translate(_PLAIN_LETTERS).split()


def search_text(name: str, display_name: str | None) -> str:
    """What a subject is found and sorted by: the name that is shown, then the unique one."""
    return "\n".join(" ".join(search_words(each)) for each in (display_name or name, name))
