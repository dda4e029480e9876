"""Names of folders and files that are not one person's. Each pattern is matched against a whole name."""

import re

_DATE = r"(19|20)\d\d[-_. ](0[1-9]|1[0-2])[-_. ](0[1-9]|[12]\d|3[01])|[0-3]\d[-_.][0-3]\d[-_.](19|20)\d\d"
_PICTURES = r"(photo|foto|picture|pic|image|img)s?|dcim|camera( roll)?|downloads|desktop"
_CONTENTS = (
    r"(face|crop|original|export|person|subject|headshot|portrait|badge)s?|people|all|data(set)?"
    r"|train(ing)?|test|validation|gallery|probes?|old|new|raw|edited|cropped|aligned|jpe?g|png"
    r"|(new|untitled) folder( \(?\d+\)?)?|\d{3}(apple|canon|andro|msdcf|nikon|_pana|_fuji)"
)
_GROUPS = r"team|class|group|grade|year|department|dept|family"
_CROWDS = (
    r"staff|friends|crew|unknown|others|misc|unsorted"
    r"|(employee|student|pupil|member|visitor|guest|customer|stranger|teacher|user|contractor|volunteer)s"
)
_VIEWS = (
    r"photo|foto|picture|pic|image|img|face|headshot|portrait|selfie|badge|passport|avatar|profile|front(al)?"
    r"|side|left|right|smil(e|ing)|neutral|glasses|old|final|crop(ped)?|edit(ed)?|copy|jpe?g|png"
)
_OCCASIONS = r"holidays?|vacation|beach|party|wedding|birthday|work|office|home|outdoors?|indoors?|trip"
_DEVICES = (
    r"img|dsc[fn]?|pxl|mvimg|imgp|cimg|pict|gopr|dji|win|mg|vlcsnap|photo|foto|image|picture|pic|frame|scan"
    r"|screen ?shot|snapshot|capture|webcam|whatsapp image|fb img|signal|received|untitled|unnamed|download"
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


PICTURES = _pattern(_PICTURES)
# For what it holds, or for when.
CONTENTS = _pattern(rf"{_PICTURES}|{_CONTENTS}|{_OCCASIONS}|({_DATE})(\D.*)?")
# For several people. `Student 7` is one.
GROUP = _pattern(rf"({_GROUPS})([-_ \d].*)?|({_CROWDS})([-_ ]\D.*)?|.*[-_ ]({_GROUPS}|{_CROWDS})")
# A year or a month, or else someone's number.
YEAR = _pattern(r"(19\d|20[0-3])\d([-_. ](0[1-9]|1[0-2]))?")
DATE = _pattern(rf"{_DATE}|{YEAR.pattern}")
# A word for how someone was photographed.
VIEW = _pattern(_VIEWS)
# A word that needs a number to be someone.
ROLE = _pattern(r"person|subject|student|pupil|member|employee|emp|staff|user|visitor|guest|player|id|no")
# What cameras and programs call a file: a prefix and a number, a time, or a hash.
AUTOMATIC = _pattern(
    rf"({_DEVICES})([- ]*[a-z]?[\d(].*)?|screen ?shot .*|p\d{{7}}|({_DATE})(\D.*)?"
    r"|(19|20)\d{6}[- t]?\d{6}.*|\d{13,}.*|[\da-f]{8}(-[\da-f]{4}){3}.*|[\da-f]{16,}"
)
