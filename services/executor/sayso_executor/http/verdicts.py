"""What a response proves about whether the call took effect."""

import time
from email.utils import mktime_tz, parsedate_tz

from sayso.model.replies import Attempt, Reply
from sayso_executor.http.transport import Response

_TRANSIENT = (408, 425, 429, 502, 503, 504)
# "Send it there instead." A 302 or 303 may equally follow a write that was done, or lead to a login page.
_MOVED = (301, 307, 308)
_CUT = {"time": "The reply did not finish within timeout_seconds.", "connection": "The reply broke off before its end."}


def judge(response: Response, reply: Reply, write: bool, location: str) -> Attempt:
    """`location` is where a redirect points, in a form that is safe to show."""
    status = response.status
    if 200 <= status < 300 or (status == 304 and not write):
        if response.cut in _CUT and not write:
            return Attempt(verdict="failed", reply=reply, error=_CUT[response.cut], transient=True)
        return Attempt(verdict="succeeded", reply=reply)
    transient = status in _TRANSIENT
    return Attempt(
        verdict="refused" if 400 <= status < 500 or status in _MOVED else "failed",
        reply=reply,
        error=_redirect_error(location, write) if 300 <= status < 400 and location else "",
        transient=transient,
        retry_after=retry_after(response) if transient else None,
    )


def retry_after(response: Response) -> float | None:
    """The seconds that the server asks us to wait, whether it gave a number or a date."""
    header = response.headers.get("Retry-After", "").strip()
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(header)) else float(header)
    except (ValueError, OverflowError):
        return None
    return min(seconds, 86400) if seconds > 0 else 0


def _redirect_error(location: str, write: bool) -> str:
    rule = (
        "A write is never redirected" if write else "Only a GET is redirected, and only on the path that was approved"
    )
    return f"The API redirected to {location}. {rule}. Ask for the new path, or change base_url if the API moved."
