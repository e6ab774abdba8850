"""From an s3:// address and the AWS_* variables to the settings of a client."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from idkmesh_ledger.store.errors import InputError

_ADDRESS = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]*)(?:/(.*?))?/*", re.IGNORECASE)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(?::(\d+))?(/[\w./~-]*)?", re.I | re.A)
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
# obstore panics on a value that cannot go into a header or a host name.
_FORMS = {
    "AWS_ACCESS_KEY_ID": "[!-~]*",
    "AWS_SESSION_TOKEN": "[!-~]*",
    "AWS_REGION": "[A-Za-z0-9_-]*",
    "AWS_DEFAULT_REGION": "[A-Za-z0-9_-]*",
}


@dataclass(frozen=True)
class S3Settings:
    """The client settings that we choose. obstore reads the other AWS_* variables itself."""

    bucket: str
    prefix: str
    config: dict[str, Any]
    client_options: dict[str, Any]

    @property
    def anonymous(self) -> bool:
        return bool(self.config.get("skip_signature"))


def s3_settings(url: str, environment: Mapping[str, str]) -> S3Settings:
    match = _ADDRESS.fullmatch(url)
    prefix = (match[2] or "") if match else ""
    if not match or not url.isprintable() or (prefix and {"", ".", ".."} & set(prefix.split("/"))):
        # The address is not repeated, since it may hold a password.
        raise InputError("an S3 address has the form s3://BUCKET/FOLDER. Keys go in AWS_*.")
    for name, form in _FORMS.items():
        if not re.fullmatch(form, environment.get(name, "")):
            raise InputError(f"{name} holds a space, a line break or another stray character.")
    config: dict[str, Any] = {"conditional_put": "etag", "disable_bulk_delete": True}
    options: dict[str, Any] = {}
    if not _has_credentials(environment):
        config["skip_signature"] = True  # or obstore would ask the instance metadata service
    variable = next(filter(environment.get, _ENDPOINT_VARIABLES), None)
    variable = variable or next((name for name in _ENDPOINT_VARIABLES if name in environment), None)
    if variable:  # an empty one too, which obstore would take for an address
        endpoint = environment[variable]
        if not _is_endpoint(endpoint):
            raise InputError(f"{variable} must have the form https://HOST or http://HOST:PORT.")
        config["endpoint"] = config["aws_endpoint_url_s3"] = endpoint
        options["allow_http"] = endpoint.lower().startswith("http://")
    if bundle := environment.get("AWS_CA_BUNDLE"):
        try:
            options["root_certificate"] = Path(bundle).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read AWS_CA_BUNDLE, {bundle}: {error.strerror}.") from error
    return S3Settings(match[1], prefix, config, options)


def _is_endpoint(text: str) -> bool:
    match = _ENDPOINT.fullmatch(text)
    return match is not None and int(match[2] or 0) < 1 << 16


def _has_credentials(environment: Mapping[str, str]) -> bool:
    key, secret = environment.get("AWS_ACCESS_KEY_ID"), environment.get("AWS_SECRET_ACCESS_KEY")
    if bool(key) != bool(secret):
        raise InputError("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither.")
    return bool(
        key
        or (environment.get("AWS_WEB_IDENTITY_TOKEN_FILE") and environment.get("AWS_ROLE_ARN"))
        # The opt-in to instance and container credentials, which come from a metadata address.
        or environment.get("AWS_EC2_METADATA_DISABLED", "").lower() == "false"
    )
