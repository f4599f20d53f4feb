"""Times as they are stored: ISO text in UTC, which is the portal's form and also sorts correctly."""

from datetime import UTC, datetime


def timestamp(moment: datetime | None = None) -> str:
    """The moment, or else now, in the stored form."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_time(text: str) -> str:
    """An ISO date or time in the stored form. One without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise ValueError("is not an ISO date or time") from None
