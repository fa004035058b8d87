from datetime import UTC, datetime, timedelta

TOMORROW = (datetime.now(UTC) + timedelta(days=1)).isoformat()
