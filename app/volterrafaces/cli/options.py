"""The options that several commands share."""

from typing import Annotated, Literal

import typer

CollectionOption = Annotated[
    str, typer.Option("--collection", "-c", metavar="NAME", help="The collection to work on.")
]
UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The service. Else VOLTERRA_URL, or http://127.0.0.1:8000."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
JobsOption = Annotated[int, typer.Option(min=1, max=32, help="How many requests run at once.")]
MinFaceOption = Annotated[
    int | None, typer.Option(min=16, max=10_000, help="The smallest face to look for, in pixels.")
]
PickOption = Annotated[
    Literal["largest", "central"] | None,
    typer.Option(help="Which face to enroll from a photo of several, which is otherwise refused."),
]
NamesOption = Annotated[
    bool, typer.Option("--names-from-files", help="Take the names from the files: Ada Lovelace.jpg is hers.")
]
LevelOption = Annotated[
    int | None,
    typer.Option(
        "--person-level",
        min=1,
        metavar="N",
        help="Which folders are the people: 1 for DIR/ada, 2 for DIR/any/ada. Else the layout decides.",
    ),
]
