"""Checking a service's answer against the shape that it should have."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from species_mcp import limits
from species_mcp.nomenclature.text import storable
from species_mcp.services.sources.web import Outage

Text = Annotated[str, AfterValidator(lambda text: storable(text)[: limits.NAME_CHARACTERS])]
Id = Annotated[int, Field(ge=0, le=limits.LARGEST_ID)]


class Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


S = TypeVar("S", bound=Shape)


def shaped(shape: type[S], body: Any) -> S:
    """Parses a service's answer, or raises Outage, so that a malformed one never passes for "not found"."""
    try:
        return shape.model_validate(body)
    except ValidationError:
        raise Outage("its answer did not have the documented form", status=200) from None
