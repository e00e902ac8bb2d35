"""Commands on suites: `items`, `grade` and `suite`."""

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from makobench.cli.completion import suite_names
from makobench.cli.output import JsonFlag, out, print_json
from makobench.text import one_line

app = typer.Typer()
suite_app = typer.Typer(help="List and prove suites, and choose the seed.", no_args_is_help=True)
app.add_typer(suite_app, name="suite", epilog="Example: makobench suite list")

SuiteName = Annotated[
    str,
    typer.Argument(
        metavar="SUITE", help="A name from `suite list`, or your own .toml file.", autocompletion=suite_names
    ),
]
Seed = Annotated[int | None, typer.Option(help="The seed of generated items. Default: the one in use.")]


@app.command(epilog="Example: makobench items code > items.jsonl")
def items(suite: SuiteName, seed: Seed = None, as_json: JsonFlag = False) -> None:
    """Print a suite's items as JSON Lines, without their keys."""
    from makobench.tasks.answers import public_items
    from makobench.tasks.seeds import current_seed
    from makobench.tasks.suite import load_suite

    for item in public_items(load_suite(suite), current_seed(seed)):
        print(json.dumps(item))


@app.command(epilog="Example: makobench grade code answers.jsonl")
def grade(
    suite: SuiteName,
    answers: Annotated[Path, typer.Argument(help="JSON Lines of `id` and `reply`.")],
    seed: Seed = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade replies that were made elsewhere."""
    from makobench.sandbox.select import open_sandbox
    from makobench.tasks.answers import grade_answers, read_answers
    from makobench.tasks.seeds import current_seed
    from makobench.tasks.suite import load_suite

    with closing(open_sandbox()) as sandbox:
        result = grade_answers(load_suite(suite), current_seed(seed), read_answers(answers), sandbox)
    if as_json:
        return print_json(result)
    for item in result["items"]:
        score = "   -" if item["score"] is None else f"{item['score']:.2f}"
        print(f"{score}  {one_line(item['id'])}  {one_line(item['reason'])}")
    mean = "not measured" if result["score"] is None else f"{result['score']:.3f}"
    print(f"Score: {mean} ({result['scored']} of {result['n']} items scored)")
    return None


@suite_app.command("list", epilog="Example: makobench suite list")
def list_suites(as_json: JsonFlag = False) -> None:
    """List the suites, with their versions."""
    from makobench.tasks.suite import shipped_suites

    suites = [
        {
            "name": name,
            "title": suite.title,
            "board": suite.board,
            "version": suite.version,
            "graders": suite.graders,
        }
        for suite in shipped_suites()
        for name in (suite.board, *suite.sections)
    ]
    if as_json:
        return print_json({"suites": suites})
    width = max(len(str(row["name"])) for row in suites) + 2
    print(f"{'Suite':<{width}}  Version  Graders  Title")
    for row in suites:
        if row["name"] == row["board"]:
            print(f"{row['name']:<{width}}  {row['version']:>7}  {row['graders']:>7}  {row['title']}")
        else:
            print(f"└ {row['name']}")
    return None


@suite_app.command(epilog="Example: makobench suite verify code --seed 7")
def verify(
    suite: SuiteName = "main",
    seed: Seed = None,
    family: Annotated[str | None, typer.Option(help="Only this family, or this part.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show that references score 1, that mutants fail and that tricks earn nothing."""
    from makobench.sandbox.select import open_sandbox
    from makobench.tasks import verify as proofs
    from makobench.tasks.seeds import current_seed
    from makobench.tasks.suite import load_suite

    with closing(open_sandbox()) as sandbox:
        proof = proofs.verify(load_suite(suite), current_seed(seed), sandbox, family)
    if as_json:
        print_json({"passed": proof.passed, **asdict(proof)})
    else:
        print(f"References: {proof.items - len(proof.failed_references)} of {proof.items} score 1")
        for name, reason in proof.failed_references.items():
            print(f"  {name}: {one_line(reason)}")
        caught = proof.mutants - len(proof.surviving_mutants)
        print(f"Mutants: {caught} of {proof.mutants} caught", *proof.surviving_mutants, sep="\n  ")
        for trick, scores in proof.tricks.items():
            earned = ", ".join(f"{section} {score:.2f}" for section, score in scores.items())
            print(f"Trick {trick}: {earned} of 10", *proof.tricked[trick][:5], sep="  ")
        out.print("Passed" if proof.passed else "Failed", style="green" if proof.passed else "red")
    raise typer.Exit(0 if proof.passed else 1)


@suite_app.command("seed", epilog="Example: makobench suite seed --private")
def choose_seed(
    private: Annotated[
        bool | None,
        typer.Option("--private/--public", help="Make a new private seed, or go back to the public one."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or switch the seed. Rows of different seeds are never ranked together."""
    from makobench.tasks.seeds import PUBLIC_SEED, switch_seed
    from makobench.tasks.suite import seed_hash

    seed = switch_seed(private)
    if as_json:
        return print_json({"private": seed != PUBLIC_SEED, "seed_hash": seed_hash(seed)})
    return print(
        f"The {'public' if seed == PUBLIC_SEED else 'private'} seed is in use. Its hash: {seed_hash(seed)}"
    )
