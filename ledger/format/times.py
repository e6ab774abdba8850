"""Entry times, which are microseconds since 1970 in UTC, as dates."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
END_OF_TIME = 253_402_300_800_000_000  # the year 10000, which no date type can show


def moment(microseconds: int) -> datetime:
    return _EPOCH + min(max(microseconds, 0), END_OF_TIME - 1) * _MICROSECOND


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def iso_time(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
