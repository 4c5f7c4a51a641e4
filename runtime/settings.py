"""The base class of all user-specified settings."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import UserError, suggest_alternative


class Settings(BaseModel):
    """Immutable, validated settings: an unknown key or an invalid or non-finite value raises a one-line `UserError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        for key in values:
            if key not in fields:
                raise UserError(f"unknown key '{key}': {suggest_alternative(key, fields)}")
        try:
            super().__init__(**values)
        except ValidationError as error:
            first_error = error.errors()[0]
            key = str(first_error["loc"][0]) if first_error["loc"] else type(self).__name__.lower()
            value_text = "" if first_error["type"] == "missing" else f" = {str(first_error['input'])[:60]}"
            raise UserError(
                f"{key}{value_text}: {first_error['msg'][0].lower()}{first_error['msg'][1:]}"
            ) from None

    def but(self, **changes: Any) -> Self:
        """Return a validated copy with the fields in `changes` replaced."""
        return type(self)(**{**dict(self), **changes})
