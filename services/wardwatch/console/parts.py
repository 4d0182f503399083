"""What one replica of the console is made of."""

from datetime import timedelta

from wardwatch.console.access.oidc import Provider
from wardwatch.console.access.sessions import Sessions
from wardwatch.console.access.tokens import Tokens
from wardwatch.console.access.users import Users
from wardwatch.console.settings import ConsoleSettings
from wardwatch.console.uploads import Uploads
from wardwatch.runtime.service import Runtime


class Parts:
    def __init__(self, runtime: Runtime, settings: ConsoleSettings) -> None:
        self.runtime, self.settings, self.database = runtime, settings, runtime.database
        self.users = Users(self.database, runtime.settings.site)
        idle = timedelta(minutes=settings.console_idle_minutes)
        self.sessions = Sessions(self.database, idle, timedelta(hours=settings.console_session_hours))
        self.tokens = Tokens(self.database)
        self.provider = Provider(settings) if settings.oidc_issuer else None
        self.uploads = Uploads(runtime, settings.console_scan_seconds)
        self.certificates = settings.certificate_folder(runtime.credentials.folder)
        self.is_secure = bool(self.certificates) or (settings.console_url or "").startswith("https:")

    def cookie(self, name: str) -> str:
        """With the prefix, no other host of the hospital's domain can plant one."""
        return f"{'__Host-' if self.is_secure else ''}wardwatch-{name}"
