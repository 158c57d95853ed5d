"""Which credentials each live executor lacks. Only it can tell, and the others have to know before they plan."""

from datetime import timedelta

from sayso.infra.store.mongo import Collection
from sayso.model.formats import FORMAT, utc_now

# Unset environment variables, by `credentials_key`.
Missing = dict[str, list[str]]

REPORT_SECONDS = 5
# A replica that was killed cannot withdraw its report, so each one expires unless it is renewed.
_LIFETIME = timedelta(seconds=4 * REPORT_SECONDS)


def credentials_key(api: str, user: str | None = None) -> str:
    """Names an API's credentials, or one user's own for it. An API's name holds no slash."""
    return api if user is None else f"{api}/{user}"


class Status:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    async def report(self, replica: str, missing: Missing) -> None:
        report = {"format": FORMAT, "missing": list(missing.items()), "until": utc_now() + _LIFETIME}
        await self.collection.put({"_id": f"executor:{replica}", **report}, {})

    async def withdraw(self, replica: str) -> None:
        """Also deletes the reports that have expired."""
        await self.collection.delete({"$or": [{"_id": f"executor:{replica}"}, {"until": {"$lt": utc_now()}}]})

    async def reports(self) -> list[Missing]:
        """One for each live executor."""
        documents = await self.collection.find({"until": {"$gt": utc_now()}}, [("_id", 1)], 0)
        return [dict(document["missing"]) for document in documents]

    async def missing_credentials(self) -> Missing:
        """What every live executor lacks. Empty if none is running, since the next may have it all."""
        reports = await self.reports()
        first = reports[0] if reports else {}
        return {key: names for key, names in first.items() if all(key in report for report in reports)}
