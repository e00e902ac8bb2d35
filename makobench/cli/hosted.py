"""The options that describe a hosted model, for every command that takes one."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from makobench.errors import BadInput

if TYPE_CHECKING:
    from makobench.engine.hosted.endpoint import Endpoint

Text = str | None
KeyEnv = Annotated[
    Text, typer.Option(metavar="NAME", help="The environment variable that holds the host's key.")
]
Price = Annotated[
    Text, typer.Option(metavar="IN,OUT", help="The host's dollars for a million input and output tokens.")
]


class Host(NamedTuple):
    endpoint: "Endpoint | None"  # None for a local model
    cap_usd: float | None


def _host(
    endpoint: Annotated[
        Text, typer.Option(metavar="URL", help="An OpenAI-compatible server that hosts MODEL.")
    ] = None,
    key_env: KeyEnv = None,
    price: Price = None,
    cap: Annotated[
        float | None,
        typer.Option(min=0, metavar="USD", help="Never spend more on this model, over all its runs."),
    ] = None,
    same_as: Annotated[
        Text, typer.Option(metavar="REPO", help="The model that the hosted name stands for.")
    ] = None,
    provider: Annotated[
        Text, typer.Option(metavar="NAME", help="The provider to name on the row, and to pin on a router.")
    ] = None,
    precision: Annotated[
        Text, typer.Option(metavar="NAME", help="The precision it is served at, such as fp8.")
    ] = None,
    service_tier: Annotated[
        Text, typer.Option(metavar="NAME", help="A service tier, such as priority.")
    ] = None,
) -> Host:
    described = endpoint_from(
        endpoint,
        price,
        key_env=key_env,
        same_as=same_as,
        provider=provider,
        precision=precision,
        service_tier=service_tier,
    )
    return Host(described, cap)


def takes_host(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options of `_host` in the place of a command's `host` parameter."""
    options, own = inspect.signature(_host).parameters, inspect.signature(command).parameters

    @wraps(command)
    def with_host(**given: Any) -> None:
        host = _host(**{name: given.pop(name) for name in options})
        command(host=host, **given)

    offered = [each for name in own for each in (options.values() if name == "host" else [own[name]])]
    by_name = [each.replace(kind=each.KEYWORD_ONLY) for each in offered]
    with_host.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    return with_host


def endpoint_from(url: Text, price: Text = None, *, prefix: str = "", **fields: Text) -> "Endpoint | None":
    """`fields` are named as in `Endpoint`, and `prefix` begins the name of each option."""
    given: dict[str, object] = {key: value for key, value in fields.items() if value is not None}
    if url is None:
        if stray := [*given, *(["price"] if price is not None else [])]:
            option = f"--{prefix}{stray[0].replace('_', '-')}"
            raise BadInput(
                f"{option} is for a hosted model.", f"Add --{prefix}endpoint URL, or leave it out."
            )
        return None
    from makobench.config import checked
    from makobench.engine.hosted.endpoint import Endpoint

    if price is not None:
        amount = r"\s*\$?([0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+)\s*"
        if not (found := re.fullmatch(f"{amount}[,/]{amount}", price)):
            remedy = f"Give dollars for a million input and output tokens: --{prefix}price 0.30,1.20."
            raise BadInput(f"--{prefix}price is not two amounts.", remedy)
        given["prices"] = {"input": found[1], "output": found[2]}
    return checked(Endpoint, {"url": url, **given}, f"--{prefix}endpoint")
