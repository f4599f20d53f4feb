"""What the environment and the command line can configure."""

from enum import IntEnum
from pathlib import Path
from typing import Any

from pydantic import Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from species_mcp import limits
from species_mcp.database_url import is_url, read_url
from species_mcp.errors import Invalid, Problem


class Rights(IntEnum):
    """What a caller may do. Each includes the ones before it."""

    READ = 0
    PROPOSE = 1
    WRITE = 2


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPECIES_MCP_", env_ignore_empty=True)

    db: str | None = Field(default=None, repr=False)
    data_dir: Path | None = None
    bulk_per_minute: int = Field(default=limits.BULK_PER_MINUTE, ge=1)
    read_only: bool = False
    propose_only: bool = False
    token: SecretStr | None = None
    propose_token: SecretStr | None = None
    read_token: SecretStr | None = None
    allowed_hosts: str = ""
    taxonomy: str | None = None
    research_fields: Path | None = None
    lease_seconds: float = Field(default=limits.LEASE_SECONDS, gt=0, le=10**8)
    iucn_token: SecretStr | None = Field(default=None, validation_alias="IUCN_API_TOKEN")
    iucn_url: HttpUrl = HttpUrl("https://api.iucnredlist.org/api/v4")
    gbif_url: HttpUrl = HttpUrl("https://api.gbif.org")
    worms_url: HttpUrl = HttpUrl("https://www.marinespecies.org/rest")
    sync_timeout: float = Field(default=limits.SYNC_TIMEOUT_SECONDS, gt=0)
    # Multiplies each service's own pause between requests, and the waits before retries.
    sync_pace: float = Field(default=1, ge=0)

    @property
    def rights(self) -> Rights:
        """The highest rights that any caller of this server can have."""
        return Rights.READ if self.read_only else Rights.PROPOSE if self.propose_only else Rights.WRITE

    @property
    def location(self) -> str:
        if self.db:
            return read_url(self.db).for_the_driver if is_url(self.db) else self.db
        from platformdirs import user_data_path

        return str(user_data_path("species-mcp", appauthor=False) / "catalogue.db")

    @property
    def label(self) -> str:
        """The database as it may be shown or written down: an absolute path, or a URL without its password."""
        if is_url(location := self.location):
            return read_url(location).without_secrets
        return str(Path(location.removeprefix("sqlite:///")).expanduser().resolve())


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, overridden by the flags that were given."""
    try:
        settings = Settings(**{name: value for name, value in flags.items() if value not in (None, "")})
    except ValidationError as error:
        raise Invalid.of(
            [
                Problem(field=f"SPECIES_MCP_{str(e['loc'][0]).upper()}", issue=e["msg"], expected="a valid setting")
                for e in error.errors()
            ]
        ) from None
    if settings.data_dir is not None and not settings.data_dir.expanduser().is_dir():
        raise Invalid.field("--data-dir", f"{settings.data_dir} is not a folder", "a folder that exists")
    return settings
