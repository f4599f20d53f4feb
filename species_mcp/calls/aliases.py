"""An operation under another name, whose arguments have other names too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import create_model

from species_mcp.calls import kinds
from species_mcp.calls.arguments import Arguments, CatalogueWrite, Groups, Paged
from species_mcp.calls.operation import Operation
from species_mcp.errors import Invalid, quoted
from species_mcp.store.tables import NAME_KINDS

_LABELS = [kind.label for kind in NAME_KINDS]
KindOfName = Annotated[str, kinds.choice(_LABELS)]


def renamed(
    name: str, target: Operation[Any], mapping: Mapping[str, str], example: Mapping[str, Any], **fixed: Any
) -> Operation[Any]:
    """Declares an alias of an operation. `mapping` leads from its arguments to the target's; `fixed` sets others.

    A `{kind}` in the mapping is filled from a further argument, `kind`. A read that is not given it takes both kinds.
    """

    def handler(context: Any, arguments: Arguments) -> Any:
        given = arguments.given(*type(arguments).model_fields)
        labels = [given.pop("kind")] if "kind" in given else _LABELS
        values = dict(fixed)
        for theirs, value in given.items():
            for ours in _spellings(mapping.get(theirs, theirs), labels):
                # The kind of name decides how strictly its text is read.
                reading = target.parameters[ours].kind
                try:
                    values[ours] = reading.read(value)
                except ValueError as error:
                    raise Invalid.field(theirs, f"{quoted(value)} {error}", reading.expected) from None
        return target.handler(context, target.arguments.model_construct(**values))

    return replace(target, name=name, example=example, aliases=(), handler=handler, arguments=_model(target, mapping))


def _spellings(argument: str, labels: list[str]) -> list[str]:
    return list(dict.fromkeys(argument.format(kind=label) for label in labels))


def _model(target: Operation[Any], mapping: Mapping[str, str]) -> type[Arguments]:
    """Builds an alias's argument model. Each argument is required, unless the target takes another instead."""
    ours = {theirs: _spellings(argument, _LABELS)[0] for theirs, argument in mapping.items()}

    def alternatives(groups: Groups) -> Groups:
        mapped = (tuple(theirs for theirs in ours if ours[theirs] in group) for group in groups)
        return tuple(group for group in mapped if len(group) > 1)

    either = alternatives(target.arguments.at_least_one)
    fields: dict[str, Any] = {
        theirs: (Annotated[Any, target.parameters[own].kind], None if any(theirs in each for each in either) else ...)
        for theirs, own in ours.items()
    }
    if ours != mapping:
        fields["kind"] = (KindOfName, ... if target.writes else None)
    if "force" in target.parameters:
        fields["force"] = (kinds.Flag, False)
    model: type[Arguments] = create_model("Renamed", __base__=CatalogueWrite if target.writes else Paged, **fields)
    model.at_least_one, model.at_most_one = either, alternatives(target.arguments.at_most_one)
    return model
