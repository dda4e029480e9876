"""Settings, read from `VOLTERRA_*` environment variables."""

import os
import secrets
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from volterrafaces.errors import InvalidError
from volterrafaces.networks.files import DEFAULT_DATA_DIR, models_folder


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VOLTERRA_", env_ignore_empty=True, validate_default=True)

    data_dir: Path = DEFAULT_DATA_DIR
    database_url: SecretStr | None = None
    admin_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    models_dir: Path | None = None

    url: str = "http://127.0.0.1:8000"
    api_key: SecretStr | None = None

    root_path: str = ""
    cors_origins: Annotated[list[str], NoDecode] = []
    max_requests: PositiveInt = 64
    patience_seconds: PositiveFloat = 30
    max_unsorted_faces: int = Field(default=100_000, ge=0, le=100_000)
    cache_megabytes: PositiveInt = 1024
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    train_quiet_seconds: PositiveFloat = 5
    train_max_wait_seconds: PositiveFloat = 120
    train_time_share: float = Field(default=0.25, gt=0, le=1)
    train_lease_seconds: PositiveFloat = 15
    train_threads: PositiveInt = os.cpu_count() or 1
    dask_scheduler: str | None = None
    kept_models: PositiveInt = 5
    kept_audit_entries: PositiveInt = 100_000

    @field_validator("data_dir", "models_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _comma_separated(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("root_path")
    @classmethod
    def _leading_slash_only(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self.data_dir / 'volterrafaces.db'))}"

    @property
    def models_path(self) -> Path:
        return models_folder(self.models_dir, self.data_dir)

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / "admin.key"

    def find_admin_key(self) -> str | None:
        """The configured admin key, or else the one that the first start left in the data folder."""
        if self.admin_key:
            return self.admin_key.get_secret_value()
        if self.admin_key_file.exists():
            return self.admin_key_file.read_text(encoding="utf-8-sig").strip() or None
        return None

    def ensure_admin_key(self) -> str:
        # Replicas share no folder, so a key file left over from SQLite does not count.
        if not self.admin_key and not self.database.startswith("sqlite"):
            raise InvalidError(
                "admin_key_required",
                "With Postgres, set VOLTERRA_ADMIN_KEY to a secret of 16 characters or more.",
            )
        if key := self.find_admin_key():
            return key
        key = secrets.token_hex(24)
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.admin_key_file.unlink(missing_ok=True)
        self.admin_key_file.touch(mode=0o600)
        self.admin_key_file.write_text(f"{key}\n")
        return key


def load_settings() -> Settings:
    """Read the environment. A bad value is reported by its variable's name, as it may be a secret."""
    try:
        return Settings()
    except ValidationError as error:
        causes = "; ".join(f"VOLTERRA_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise InvalidError("invalid_settings", f"Bad settings. {causes}") from None
