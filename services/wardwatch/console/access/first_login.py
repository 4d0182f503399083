"""The one-time password with which a new installation is first entered."""

from pathlib import Path

from pydantic import SecretStr

from wardwatch.console.access import passwords
from wardwatch.console.access.users import FIRST, FIRST_LOGIN, Users, find
from wardwatch.runtime.files import write_whole
from wardwatch_models.errors import InputError


def password_file(home: Path) -> Path:
    return home / "first-password"


class FirstLogin:
    def __init__(self, users: Users, home: Path, given: SecretStr | None) -> None:
        self._users, self._file, self._given = users, password_file(home), given and given.get_secret_value().strip()
        self._is_made = False
        if self._given is not None and not passwords.SHORTEST <= len(self._given) <= passwords.LONGEST:
            raise InputError(f"WARDWATCH_CONSOLE_FIRST_PASSWORD: use {passwords.SHORTEST} characters or more")

    def keep(self) -> None:
        """Makes the login on first start, and removes its password from the disk once that has been replaced."""
        if not self._is_made:
            password = self._given or passwords.one_time()
            if self._users.found(password, replace=bool(self._given)):
                self._file.unlink(missing_ok=True) if self._given else write_whole(self._file, f"{password}\n".encode())
            self._is_made = True
        if self._file.exists():
            with self._users.database.read() as connection:
                if find(connection, FIRST_LOGIN).password_kind != FIRST:
                    self._file.unlink(missing_ok=True)
