import subprocess

import pytest


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self, but=0):
        """Leaves `but` bytes free."""
        with (self.folder / "filler").open("wb", buffering=0) as file:
            with pytest.raises(OSError, match="No space"):
                while True:
                    file.write(bytes(1 << 20))
            file.truncate(file.tell() - but)

    def free(self):
        (self.folder / "filler").unlink()


@pytest.fixture
def disk(tmp_path):
    """A small file system of the test's own."""
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "test", folder], capture_output=True).returncode:
        pytest.skip("this needs the right to mount a tmpfs")
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)
