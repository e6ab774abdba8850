"""A zipped ledger at a web address. It is downloaded whole, and then read as any zip is."""

import os
import tempfile
from contextlib import ExitStack, closing
from urllib.parse import SplitResult

from idkmesh_ledger.store.archive import ZipStore
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.lfs import MAX_POINTER_SIZE, require_no_pointer
from idkmesh_ledger.store.web import WebStore

_NAME = "the zip"
_REMEDY = "Use the address from which the file itself is downloaded."


class _OneFile(WebStore):
    """A web store of the one file at an address. It keeps the query, which may sign the link."""

    def __init__(self, address: str) -> None:
        address, _, self._query = address.strip().partition("?")
        super().__init__(address)

    def _url_of(self, name: str) -> SplitResult:
        return super()._url_of("")._replace(path=self._base.path, query=self._query)

    def _label_of(self, name: str) -> str:
        return self.place

    def _may_change(self, name: str) -> bool:
        return True

    def _status_of_absence(self) -> int:
        return 404  # no need to ask: a page in place of the zip is known by its first bytes


class WebZipStore(ZipStore):
    """A read-only store of a zip, downloaded to a temporary folder."""

    def __init__(self, address: str) -> None:
        with closing(_OneFile(address)) as host, ExitStack() as stack:
            try:
                path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "zip")
                _download(host, path)
            except OSError as error:
                cause = f"{error.strerror}. Set TMPDIR to a folder with room."
                raise UnavailableError(f"cannot keep {host.place}: {cause}") from error
            super().__init__(path, host.place)
            self._download = stack.pop_all()

    def close(self) -> None:
        super().close()
        self._download.close()


def _download(host: _OneFile, path: str) -> None:
    chunks = host.stream(_NAME)
    if chunks is None:
        raise UnavailableError(f"{host.place} is not served. {_REMEDY}")
    with open(path, "w+b") as file:
        file.writelines(chunks)
        file.seek(0)
        opening = file.read(MAX_POINTER_SIZE + 1)
    require_no_pointer([opening], host.place)
    if not opening.startswith(b"PK"):
        raise UnavailableError(f"{host.place} answers with a page, and no zip. {_REMEDY}")
